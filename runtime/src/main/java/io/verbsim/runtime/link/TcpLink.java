package io.verbsim.runtime.link;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.verbsim.runtime.socket.Sockets;
import io.verbsim.runtime.time.Scheduler;
import java.io.IOException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A link over a socket. A length that no frame can have closes it, since the stream cannot be found again. */
final class TcpLink extends BatchingLink {
    private static final Logger LOG = LoggerFactory.getLogger(TcpLink.class);

    private final Channel channel;
    private final Scheduler scheduler;
    private int batchesInFlight;
    private boolean behind;

    /** The start of a frame that the last read cut short. Only such frames are copied. */
    private @Nullable ByteBuf partial;

    TcpLink(Channel channel, Scheduler scheduler) {
        super(scheduler);
        this.channel = channel;
        this.scheduler = scheduler;
    }

    ChannelHandler reader() {
        return new Reader();
    }

    @Override
    public void pauseReading(boolean paused) {
        channel.config().setAutoRead(!paused);
    }

    @Override
    ByteBuf newBatch() {
        return channel.alloc().directBuffer(BATCH_LENGTH, BATCH_LENGTH);
    }

    @Override
    void send(ByteBuf batch) {
        if (!channel.isActive()) {
            batch.release();
            return;
        }
        int length = batch.readableBytes();
        batchesInFlight++;
        channel.write(batch).addListener(written -> onWritten(length));
    }

    /** While the socket is behind, the batch goes on filling, so that small frames do not each hold a whole buffer. */
    @Override
    void flush() {
        if (!behind) {
            sendBatch();
        }
        channel.flush();
        behind = batchesInFlight > 0;
    }

    /** Closes without sending what was committed. */
    void abort() {
        if (channel.isOpen()) {
            channel.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        }
        close();
    }

    @Override
    void disconnect() {
        if (channel.isActive()) {
            channel.flush().close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        }
    }

    private void onWritten(int length) {
        scheduler.execute(() -> onSent(length));
        if (--batchesInFlight == 0 && behind) {
            behind = false;
            flushSoon();
        }
    }

    private void read(ByteBuf in) throws IOException {
        if (partial != null && complete(partial, in)) {
            deliver(partial, 0);
            releasePartial();
        }
        int at = in.readerIndex();
        int end = in.writerIndex();
        while (end - at >= PREFIX_LENGTH) {
            int length = lengthAt(in, at);
            if (length > end - at - PREFIX_LENGTH) {
                break;
            }
            deliver(in, at);
            at += PREFIX_LENGTH + length;
        }
        if (at < end) {
            partial = channel.alloc().directBuffer(PREFIX_LENGTH + MAX_FRAME_LENGTH);
            partial.writeBytes(in, at, end - at);
        }
    }

    /** Moves the rest of the frame over, and returns false if the input ran out first. */
    private static boolean complete(ByteBuf frame, ByteBuf in) throws IOException {
        return fill(frame, in, PREFIX_LENGTH) && fill(frame, in, PREFIX_LENGTH + lengthAt(frame, 0));
    }

    private static boolean fill(ByteBuf frame, ByteBuf in, int length) {
        int missing = Math.max(0, length - frame.readableBytes());
        frame.writeBytes(in, Math.min(missing, in.readableBytes()));
        return frame.readableBytes() >= length;
    }

    private static int lengthAt(ByteBuf buffer, int index) throws IOException {
        int prefix = buffer.getInt(index);
        int length = length(prefix);
        if (length < (isMarker(prefix) ? Marker.LENGTH : 1) || length > MAX_FRAME_LENGTH) {
            throw new IOException("a frame of " + Integer.toUnsignedString(prefix)
                    + " bytes was announced, and a link carries 1 to " + MAX_FRAME_LENGTH);
        }
        return length;
    }

    private void releasePartial() {
        if (partial != null) {
            partial.release();
            partial = null;
        }
    }

    private final class Reader extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) throws IOException {
            ByteBuf in = (ByteBuf) message;
            try {
                read(in);
            } finally {
                in.release();
                endDelivery();
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            releasePartial();
            onOtherEndGone();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            if (cause instanceof IOException || cause.getCause() instanceof SSLException) {
                LOG.info("Closing the link with {}: {}", channel.remoteAddress(), Sockets.why(cause));
            } else {
                LOG.error("Closing the link with {}", channel.remoteAddress(), cause);
            }
            onOtherEndGone();
        }
    }
}
