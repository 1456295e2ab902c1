package io.verbsim.agent.timing;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Marker;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.wire.Frame;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.mad.Mad;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Stands before a port, and holds back the first packet of a chosen message with all that arrives behind it. Markers
 * wait too, so no sender takes the wait for a loss. The acknowledgement follows the data, so a write that has completed has been placed.
 */
public final class LateFrames implements FrameReceiver {
    /** When so much is held, it all goes on. */
    private static final int MAX_HELD_BYTES = 16 << 20;

    private record Held(@Nullable Marker marker, ByteBuf frame) {}

    private final FrameReceiver port;
    private final LinkLayer layer;
    private final Timer timer;
    private final Deque<Held> held = new ArrayDeque<>(0);
    private final Frame arrived = new Frame();
    private Timing.@Nullable Occasions messages;
    private int heldBytes;

    public LateFrames(FrameReceiver port, LinkLayer layer, Scheduler scheduler) {
        this.port = port;
        this.layer = layer;
        timer = new Timer(scheduler, this::release);
    }

    public void follow(@Nullable Timing timing) {
        release();
        messages = timing == null ? null : timing.occasions(Behaviour.LATE_DATA);
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        long delayNs = messages != null && startsMessage(buffer, offset, length) ? messages.nextNs() : 0;
        if (delayNs > 0 && held.isEmpty()) {
            timer.start(delayNs);
        }
        if (timer.running()) {
            hold(null, buffer, offset, length);
        } else {
            port.onFrame(buffer, offset, length);
        }
    }

    @Override
    public void onMarker(Marker marker, ByteBuf buffer, int offset, int length) {
        if (timer.running()) {
            hold(marker, buffer, offset, length);
        } else {
            port.onMarker(marker, buffer, offset, length);
        }
    }

    @Override
    public void onBatchEnd() {
        port.onBatchEnd();
    }

    @Override
    public void onWritable() {
        port.onWritable();
    }

    @Override
    public void onClosed() {
        release();
        port.onClosed();
    }

    /** A frame of iWARP is none of these. There a write completes before it is placed, which programs seldom allow for. */
    private boolean startsMessage(ByteBuf buffer, int offset, int length) {
        return arrived.parse(layer, buffer, offset, length) == null
                && arrived.opcode().isFirst()
                && arrived.opcode() != Opcode.RC_ACKNOWLEDGE
                && arrived.bth().destinationQp() != Mad.GSI_QP;
    }

    private void hold(@Nullable Marker marker, ByteBuf buffer, int offset, int length) {
        held.add(new Held(marker, Unpooled.wrappedBuffer(ByteBufUtil.getBytes(buffer, offset, length))));
        heldBytes += length;
        if (heldBytes > MAX_HELD_BYTES) {
            release();
        }
    }

    private void release() {
        timer.close();
        if (held.isEmpty()) {
            return;
        }
        heldBytes = 0;
        for (Held next; (next = held.poll()) != null; ) {
            if (next.marker == null) {
                port.onFrame(next.frame, 0, next.frame.readableBytes());
            } else {
                port.onMarker(next.marker, next.frame, 0, next.frame.readableBytes());
            }
        }
        port.onBatchEnd();
    }
}
