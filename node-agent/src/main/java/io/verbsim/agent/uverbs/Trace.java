package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.check.Checker;
import io.verbsim.agent.check.Post;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.Protocol;
import io.verbsim.runtime.stack.CallStack;
import io.verbsim.runtime.stack.NativeStack;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Hands the checker what a program's library says of its calls. {@code trace.c} has the layouts of these notes. */
final class Trace {
    private static final int STACKS = 4096;
    private static final int FRAME_HEAD = 16;
    private static final int POST = 48;
    private static final int SGE = 16;
    private static final int POLLED = 16;
    private static final int WC_RECV = 1 << 7;
    private static final int MAX_NAME = 1024;

    private final Checker checker;
    private final NumberMap<NativeStack> stacks = new NumberMap<>();

    Trace(Checker checker) {
        this.checker = checker;
    }

    /** Returns whether the note was for the checker. */
    boolean take(LocalMessage note) {
        ByteBuf body = note.body();
        switch (note.kind()) {
            case Protocol.FRAME ->
                onFrame(Checks.atMost("the number of a stack", note.value(), STACKS - 1), holding(body, FRAME_HEAD));
            case Protocol.POSTED -> {
                while (body.isReadable()) {
                    onPosted(note.value(), holding(body, POST));
                }
            }
            case Protocol.UNPOSTED ->
                checker.onRefused(queue(holding(body, Long.BYTES).readIntLE()), note.value(), body.readIntLE());
            case Protocol.POLLED -> {
                while (body.isReadable()) {
                    onPolled(holding(body, POLLED));
                }
            }
            case Protocol.CHANGED ->
                checker.onSourceChanged(
                        holding(body, 3 * Long.BYTES).readLongLE(), body.readLongLE(), body.readLongLE());
            case Protocol.HEARD -> checker.onHeard();
            case Protocol.FREED ->
                checker.onMemoryGone(
                        holding(body, 2 * Long.BYTES).readLongLE(), body.readLongLE(), "freed", stack(note.value()));
            case Protocol.CALLED -> checker.enter(stack(note.value()));
            default -> {
                return false;
            }
        }
        return true;
    }

    private void onFrame(int number, ByteBuf frame) {
        long offset = frame.readLongLE();
        int depth = Checks.atMost("the depth of a frame", frame.readIntLE(), CallStack.MAX_DEPTH - 1);
        int symbolLength = frame.readIntLE();
        String symbol = holding(frame, Checks.atMost("the length of a name", symbolLength, MAX_NAME))
                .readString(symbolLength, StandardCharsets.UTF_8);
        NativeStack known = stacks.find(number);
        List<NativeStack.Site> sites = new ArrayList<>(
                known == null
                        ? List.of()
                        : known.sites().subList(0, Math.min(depth, known.sites().size())));
        sites.add(new NativeStack.Site(frame.toString(StandardCharsets.UTF_8).intern(), offset, symbol));
        stacks.put(number, new NativeStack(List.copyOf(sites)));
    }

    private void onPosted(int number, ByteBuf post) {
        long serial = post.readLongLE();
        long wrId = post.readLongLE();
        long remoteAddress = post.readLongLE();
        int key = post.readIntLE();
        WrOpcode opcode = Objects.requireNonNullElse(WrOpcode.forNumber(post.readIntLE()), WrOpcode.UNRECOGNIZED);
        int flags = post.readIntLE();
        CallStack stack = stack(post.readIntLE());
        Checker.Queue queue = queue(post.readIntLE());
        int count = Checks.atMost("the number of SGEs", post.readIntLE(), post.readableBytes() / SGE);
        List<Post.Sge> sges = new ArrayList<>(count);
        for (int index = 0; index < count; index++) {
            sges.add(new Post.Sge(post.readLongLE(), post.readUnsignedIntLE(), post.readIntLE()));
        }
        checker.onPosted(
                queue,
                number,
                queue == Checker.Queue.SEND
                        ? new Post(serial, wrId, opcode, flags, sges, remoteAddress, key, stack)
                        : Post.receive(wrId, sges, stack));
    }

    private void onPolled(ByteBuf polled) {
        long wrId = polled.readLongLE();
        int qp = polled.readIntLE();
        WcStatus status = Objects.requireNonNullElse(
                WcStatus.forNumber(polled.readUnsignedShortLE()), WcStatus.WC_STATUS_GENERAL_ERR);
        checker.onPolled(qp, wrId, status, (polled.readUnsignedShortLE() & WC_RECV) != 0);
    }

    private CallStack stack(int number) {
        return Objects.requireNonNullElse(stacks.find(number), CallStack.UNKNOWN);
    }

    private static Checker.Queue queue(int code) {
        return code == 0 ? Checker.Queue.SEND : code == 1 ? Checker.Queue.RECEIVE : Checker.Queue.SHARED;
    }

    private static ByteBuf holding(ByteBuf body, int length) {
        Checks.atMost("the length of a note's entry", length, body.readableBytes());
        return body;
    }
}
