package io.verbsim.sdk;

import io.verbsim.v1.RecvWr;
import java.util.List;

/** Room for one incoming message, as {@code ibv_recv_wr}. It is immutable, and can be posted any number of times. */
public final class ReceiveRequest {
    final RecvWr wire;

    private ReceiveRequest(RecvWr wire) {
        this.wire = wire;
    }

    /** A receive that fills these ranges in order. With none it takes an empty message or a write with immediate. */
    public static ReceiveRequest into(Sge... sges) {
        return into(List.of(sges));
    }

    /** As {@link #into(Sge...)}. */
    public static ReceiveRequest into(List<Sge> sges) {
        RecvWr.Builder wire = RecvWr.newBuilder();
        for (Sge sge : sges) {
            wire.addSgList(sge.toWire());
        }
        return new ReceiveRequest(wire.build());
    }

    /** A copy with the id that its completion will carry, 0 by default. */
    public ReceiveRequest id(long id) {
        return new ReceiveRequest(wire.toBuilder().setWrId(id).build());
    }

    public long id() {
        return wire.getWrId();
    }

    @Override
    public String toString() {
        return Values.text(wire);
    }
}
