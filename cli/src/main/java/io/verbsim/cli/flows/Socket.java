package io.verbsim.cli.flows;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Marker;
import io.verbsim.runtime.time.Scheduler;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One direction of the joint between a card and the fabric. It takes no time, and a frame is handed over within the call that sends it. */
final class Socket implements Link {
    private final Scheduler scheduler;
    private final ByteBuf buffer;
    private final boolean carriesPayloads;
    private @Nullable FrameReceiver receiver;

    /** All sockets of one direction may share the buffer, since every link beyond them takes time. */
    Socket(Scheduler scheduler, ByteBuf buffer, boolean carriesPayloads) {
        this.scheduler = scheduler;
        this.buffer = buffer;
        this.carriesPayloads = carriesPayloads;
    }

    Socket leadingTo(FrameReceiver receiver) {
        this.receiver = receiver;
        return this;
    }

    @Override
    public boolean writable() {
        return true;
    }

    @Override
    public long queuedBytes() {
        return 0;
    }

    @Override
    public ByteBuf begin(int maxLength) {
        return buffer;
    }

    @Override
    public void commit(int length) {
        FrameReceiver taker = Objects.requireNonNull(receiver);
        taker.onFrame(buffer, 0, length);
        taker.onBatchEnd();
    }

    /** A marker may be echoed at once, which its sender does not expect from inside this call. */
    @Override
    public void send(Marker marker, ByteBuf frame, int offset, int length) {
        ByteBuf copy = Unpooled.wrappedBuffer(ByteBufUtil.getBytes(frame, offset, length));
        scheduler.execute(() -> Objects.requireNonNull(receiver).onMarker(marker, copy, 0, length));
    }

    @Override
    public boolean carriesPayloads() {
        return carriesPayloads;
    }

    @Override
    public void close() {}
}
