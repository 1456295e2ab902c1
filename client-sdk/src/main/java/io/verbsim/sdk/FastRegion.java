package io.verbsim.sdk;

import io.verbsim.v1.AllocMrResponse;
import io.verbsim.v1.Command;
import io.verbsim.v1.DeregMrRequest;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A memory region that maps nothing until a fast-register request fills it, and can be filled again once its key has
 * been invalidated.
 *
 * <pre>{@code
 * FastMapping mapping = region.map(buffer, LOCAL_WRITE, REMOTE_WRITE);
 * qp.post(SendRequest.fastRegister(mapping));
 * RemoteAddress forPeer = mapping.remote(0);
 * }</pre>
 */
public final class FastRegion implements AutoCloseable {
    final Handle handle;

    private final AtomicInteger key;

    FastRegion(Session session, AllocMrResponse allocated) {
        this.handle = new Handle(session, "MR", allocated.getMr());
        this.key = new AtomicInteger(allocated.getKey());
    }

    /** The key with the tag that was handed out last. */
    public int key() {
        return key.get();
    }

    /** Describes a mapping of a whole buffer, under the next tag. */
    public FastMapping map(Buffer buffer, Access... access) {
        FastMapping.Builder mapping = mapping().length(buffer.length()).access(access);
        for (long offset = 0; offset < buffer.length(); offset += Buffer.PAGE_SIZE) {
            mapping.page(buffer, offset);
        }
        return mapping.build();
    }

    /** Starts to describe a mapping of scattered pages. */
    public FastMapping.Builder mapping() {
        return new FastMapping.Builder(this);
    }

    int nextKey() {
        return key.updateAndGet(Values::withNextTag);
    }

    /** Frees the region. Its key stops working at once. */
    @Override
    public void close() {
        handle.close(Command.newBuilder().setDeregMr(DeregMrRequest.newBuilder().setMr(handle.number)));
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
