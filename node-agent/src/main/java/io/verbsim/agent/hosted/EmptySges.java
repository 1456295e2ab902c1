package io.verbsim.agent.hosted;

import io.verbsim.v1.RecvWr;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Takes the SGEs of no bytes out of requests. The SDK lets them stand for nothing on every device, while mlx4 takes one for
 * 2 GiB or for inline data.
 */
final class EmptySges {
    private EmptySges() {}

    static List<SendWr> outOfSends(List<SendWr> requests) {
        return outOf(
                requests,
                SendWr::getSgListList,
                (request, kept) ->
                        request.toBuilder().clearSgList().addAllSgList(kept).build());
    }

    static List<RecvWr> outOfReceives(List<RecvWr> requests) {
        return outOf(
                requests,
                RecvWr::getSgListList,
                (request, kept) ->
                        request.toBuilder().clearSgList().addAllSgList(kept).build());
    }

    private static <W> List<W> outOf(
            List<W> requests, Function<W, List<ScatterGather>> sges, BiFunction<W, List<ScatterGather>, W> with) {
        for (W request : requests) {
            for (ScatterGather sge : sges.apply(request)) {
                if (sge.getLength() == 0) {
                    return requests.stream()
                            .map(each -> with.apply(
                                    each,
                                    sges.apply(each).stream()
                                            .filter(kept -> kept.getLength() != 0)
                                            .toList()))
                            .toList();
                }
            }
        }
        return requests;
    }
}
