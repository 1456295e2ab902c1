package io.verbsim.runtime.host;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.LinkAcceptor;
import io.verbsim.runtime.link.LinkDialer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** One end of a link, which keeps what it is told. */
class Recorder implements FrameReceiver, LinkDialer, LinkAcceptor {
    static final ByteString TICKET = ByteString.copyFromUtf8("0123456789abcdef");

    final CompletableFuture<Link> link = new CompletableFuture<>();
    final CompletableFuture<String> failure = new CompletableFuture<>();
    final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    final CompletableFuture<Boolean> writable = new CompletableFuture<>();
    final CompletableFuture<List<ByteString>> expected = new CompletableFuture<>();
    final List<ByteString> frames = new ArrayList<>();
    private final int expectedCount;
    int batches;

    Recorder(int expectedCount) {
        this.expectedCount = expectedCount;
    }

    static void send(Link link, ByteString frame) {
        ByteBuf buffer = link.begin(Link.MAX_FRAME_LENGTH);
        buffer.setBytes(buffer.writerIndex(), frame.toByteArray());
        link.commit(frame.size());
    }

    static List<ByteString> randomFrames(int count, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        return IntStream.range(0, count)
                .mapToObj(i -> {
                    byte[] frame = new byte[i == 0 ? Link.MAX_FRAME_LENGTH : 1 + random.nextInt(i % 2 == 0 ? 8 : 9000)];
                    random.nextBytes(frame);
                    return ByteString.copyFrom(frame);
                })
                .toList();
    }

    @Override
    public FrameReceiver accept(ByteString ticket, Link offered) {
        return ticket.equals(TICKET) && !link.isDone() ? onOpen(offered) : null;
    }

    @Override
    public FrameReceiver onOpen(Link opened) {
        link.complete(opened);
        return this;
    }

    @Override
    public void onFailure(String why) {
        failure.complete(why);
    }

    @Override
    public void onFrame(ByteBuf buffer, int offset, int length) {
        frames.add(ByteString.copyFrom(ByteBufUtil.getBytes(buffer, offset, length)));
    }

    @Override
    public void onBatchEnd() {
        batches++;
        if (frames.size() >= expectedCount) {
            expected.complete(List.copyOf(frames));
        }
    }

    @Override
    public void onWritable() {
        writable.complete(true);
    }

    @Override
    public void onClosed() {
        closed.complete(true);
    }
}
