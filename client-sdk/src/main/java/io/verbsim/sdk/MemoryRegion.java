package io.verbsim.sdk;

import io.verbsim.v1.Command;
import io.verbsim.v1.DeregMrRequest;
import io.verbsim.v1.RegMrResponse;

/** A registered range of one buffer, as {@code ibv_mr}. */
public final class MemoryRegion extends RegisteredMemory implements AutoCloseable {
    private final Handle handle;
    private final ProtectionDomain pd;
    private final Buffer buffer;

    MemoryRegion(ProtectionDomain pd, Buffer buffer, long iova, long length, RegMrResponse registered) {
        super(iova, length, registered.getLkey(), registered.getRkey());
        this.handle = new Handle(pd.handle.session, "MR", registered.getMr());
        this.pd = pd;
        this.buffer = buffer;
    }

    public ProtectionDomain pd() {
        return pd;
    }

    /** The whole buffer, of which the region may be a part. */
    public Buffer buffer() {
        return buffer;
    }

    /** Deregisters the region, and leaves its buffer. Refused with EBUSY while a window is bound to it. */
    @Override
    public void close() {
        handle.close(Command.newBuilder().setDeregMr(DeregMrRequest.newBuilder().setMr(handle.number)));
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
