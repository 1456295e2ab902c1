package io.verbsim.agent.hosted;

import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Arena;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.agent.verbs.Context;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.wire.Bth;
import io.verbsim.wire.PortAddress;
import java.util.ArrayDeque;
import java.util.Deque;

/** What a Java driver gets from its context. */
final class DriverServices implements DriverContext {
    final NumberMap<EncodedAh> addressHandles = new NumberMap<>();
    private final HostedContext context;
    private final Context verbs;
    private final Arena rings;
    private final AddressSpace buffers;
    private final Deque<Integer> toError = new ArrayDeque<>(0);

    DriverServices(HostedContext context, Context verbs, Arena rings, AddressSpace buffers) {
        this.context = context;
        this.verbs = verbs;
        this.rings = rings;
        this.buffers = buffers;
    }

    @Override
    public Arena rings() {
        return rings;
    }

    @Override
    public AddressSpace buffers() {
        return buffers;
    }

    @Override
    public void ring(int offset, long word) {
        verbs.ring(offset, word);
    }

    @Override
    public PortAddress port() {
        return verbs.node().port().address();
    }

    @Override
    public int pkey(int index) {
        return Bth.DEFAULT_PARTITION_KEY;
    }

    @Override
    public EncodedAh addressHandle(int handle) {
        verbs.datagrams().destination(handle);
        return addressHandles.get(handle);
    }

    @Override
    public boolean isType2Window(int rkey) {
        return verbs.keys().isType2Window(rkey);
    }

    @Override
    public void moveToError(int qpNumber) {
        toError.add(qpNumber);
    }

    @Override
    public IncidentRecord report(int qpNumber, Reason reason) {
        return verbs.node()
                .incidents()
                .record(reason.toIncident(IncidentKind.INCIDENT_KIND_COMPLETION).setQpNum(qpNumber));
    }

    /** Makes the moves that the driver has asked for. They write CQEs, so the driver must not be reading any. */
    void afterDriverCall() {
        while (!toError.isEmpty()) {
            context.qp(toError.remove())
                    .modify(QpAttr.newBuilder().setQpState(QpState.QP_STATE_ERR).build());
        }
    }
}
