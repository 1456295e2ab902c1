package io.verbsim.agent.device.driver;

import io.verbsim.agent.device.format.Doorbells;
import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Heap;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.PortAddress;

/** What a driver needs of the context that it works for. */
public interface DriverContext extends Doorbells {
    /** Where rings, doorbell records and page lists live. The adapter reads the same space. */
    Heap rings();

    /** The application's memory, from which a driver copies inline data. */
    AddressSpace buffers();

    PortAddress port();

    int pkey(int index);

    /** Finds an address handle of the context, or throws {@link Refused}. */
    EncodedAh addressHandle(int handle);

    /** Whether the key, whatever its tag, belongs to a type 2 window. */
    boolean isType2Window(int rkey);

    /** Has a QP moved to ERR, as by a call, once the driver has returned. */
    void moveToError(int qpNumber);

    /** Records a failure that no adapter knows of, for the driver to put into the completion. */
    IncidentRecord report(int qpNumber, Reason reason);
}
