package io.verbsim.agent.device.adapter;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.v1.DeviceAttr;
import java.util.Optional;

/** One node's card. It is given each queue as addresses in a memory, and never learns which driver is at the other end. */
public interface Adapter {
    /** The limits and capabilities, without the node GUID. */
    DeviceAttr attributes();

    DeviceTraits traits();

    /** For the node's one key table. */
    default KeyScheme keyScheme() {
        return KeyScheme.USUAL;
    }

    /** Empty unless the device serves programs that bring their own driver. */
    default Optional<UserAbi> userAbi() {
        return Optional.empty();
    }

    AdapterCq createCq(AddressSpace rings, Layout.OfCq layout);

    AdapterSrq createSrq(AddressSpace rings, Layout.OfSrq layout);

    AdapterQp createQp(AddressSpace rings, Layout.OfQp layout);

    /** Passes a word that was stored in a context's doorbell page to the queue that it names, if it names one. */
    void onDoorbell(int offset, long word, Queues queues);

    /** The queues of one context. A doorbell for a number that it does not have is ignored. */
    interface Queues {
        void ringQp(int number, long word);

        void ringCq(int number, long word);

        void ringSrq(int number, long word);
    }
}
