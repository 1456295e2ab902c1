package io.verbsim.agent.hosted;

import io.verbsim.agent.check.Checker;
import io.verbsim.agent.check.Post;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.stack.CallStack;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells the checker of a client's posts. */
final class Posts {
    private Posts() {}

    /** Runs the driver, whose refusal takes back the request that it names and all after it. */
    static <W> void make(
            @Nullable Checker checker,
            Checker.Queue queue,
            int number,
            List<W> chain,
            BiFunction<W, CallStack, Post> describe,
            Consumer<List<W>> driver) {
        if (checker != null) {
            chain.forEach(request -> checker.onPosted(queue, number, describe.apply(request, checker.call())));
        }
        try {
            driver.accept(chain);
        } catch (Refused refused) {
            if (checker != null) {
                checker.onRefused(
                        queue, number, chain.size() - refused.refusal().getBadIndex());
            }
            throw refused;
        }
    }

    static Post ofSend(SendWr request, CallStack stack) {
        int key = switch (request.getOpcode()) {
            case WR_OPCODE_LOCAL_INV -> request.getInvalidateRkey();
            case WR_OPCODE_BIND_MW -> request.getBindMw().getRkey();
            case WR_OPCODE_FAST_REG_MR -> request.getFastReg().getKey();
            default -> request.getRkey();
        };
        return new Post(
                0,
                request.getWrId(),
                request.getOpcode(),
                request.getSendFlags(),
                sges(request.getSgListList()),
                request.getRemoteAddr(),
                key,
                stack);
    }

    static Post ofReceive(RecvWr request, CallStack stack) {
        return Post.receive(request.getWrId(), sges(request.getSgListList()), stack);
    }

    private static List<Post.Sge> sges(List<ScatterGather> list) {
        return list.stream()
                .map(sge -> new Post.Sge(sge.getAddr(), Integer.toUnsignedLong(sge.getLength()), sge.getLkey()))
                .toList();
    }
}
