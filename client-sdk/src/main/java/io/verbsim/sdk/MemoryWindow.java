package io.verbsim.sdk;

import io.verbsim.v1.AllocMwResponse;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.Command;
import io.verbsim.v1.DeallocMwRequest;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A key of its own for part of a region, as {@code ibv_mw}. Both types are bound by a work request.
 *
 * <pre>{@code
 * WindowBinding binding = window.over(region, 0, 1024, REMOTE_WRITE);
 * qp.post(SendRequest.bind(binding));
 * RemoteAddress forPeer = binding.remote(0);
 * }</pre>
 */
public final class MemoryWindow implements AutoCloseable {
    /** As {@code ibv_mw_type}. */
    public enum Type {
        /** Serves every QP of its PD. Binding it again replaces the binding, and a length of zero ends it. */
        TYPE_1,
        /** Serves only the QP that bound it, until it is invalidated. */
        TYPE_2
    }

    private final Handle handle;
    private final Type type;
    private final AtomicInteger rkey;

    MemoryWindow(Session session, Type type, AllocMwResponse allocated) {
        this.handle = new Handle(session, "MW", allocated.getMw());
        this.type = type;
        this.rkey = new AtomicInteger(allocated.getRkey());
    }

    public Type type() {
        return type;
    }

    /** The key with the tag that was handed out last. */
    public int rkey() {
        return rkey.get();
    }

    /**
     * Describes a binding, under the next tag, to part of a region that has {@link Access#MW_BIND}.
     *
     * @param access the remote rights, and for type 2 {@link Access#ZERO_BASED}
     */
    public WindowBinding over(RegisteredMemory region, long offset, long length, Access... access) {
        return new WindowBinding(BindMw.newBuilder()
                .setLkey(region.lkey())
                .setAddr(region.address() + offset)
                .setLength(Values.size("length", length))
                .setAccess(Codes.ACCESS.encodeBits(access))
                .setRkey(rkey.updateAndGet(Values::withNextTag))
                .build());
    }

    /** Frees the window. Its key stops working at once. */
    @Override
    public void close() {
        handle.close(
                Command.newBuilder().setDeallocMw(DeallocMwRequest.newBuilder().setMw(handle.number)));
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
