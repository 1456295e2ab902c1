package io.verbsim.sdk;

import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.verbsim.v1.ListQpsRequest;
import io.verbsim.v1.ListQpsResponse;
import io.verbsim.v1.ListRegionsRequest;
import io.verbsim.v1.ListRegionsResponse;
import io.verbsim.v1.QpRecord;
import io.verbsim.v1.ReadRingsRequest;
import io.verbsim.v1.RegionRecord;
import io.verbsim.v1.VerbsGrpc;
import java.util.ArrayList;
import java.util.List;

/** The calls that look into a node without a context. The fabric relays them. */
final class Inspections {
    private Inspections() {}

    static List<QueuePairInfo> queuePairs(Channels channels, String node) {
        List<QueuePairInfo> all = new ArrayList<>();
        ListQpsRequest.Builder request = ListQpsRequest.newBuilder().setNode(node);
        ListQpsResponse page;
        do {
            page = call(channels, VerbsGrpc.getListQpsMethod(), request.build());
            for (QpRecord qp : page.getQpsList()) {
                all.add(new QueuePairInfo(qp));
                request.setAfterQpNum(qp.getQpNum());
            }
        } while (page.getMore());
        return List.copyOf(all);
    }

    static List<RegionInfo> regions(Channels channels, String node) {
        List<RegionInfo> all = new ArrayList<>();
        ListRegionsRequest.Builder request = ListRegionsRequest.newBuilder().setNode(node);
        ListRegionsResponse page;
        do {
            page = call(channels, VerbsGrpc.getListRegionsMethod(), request.build());
            for (RegionRecord region : page.getRegionsList()) {
                all.add(new RegionInfo(region));
                request.setAfterMr(region.getMr());
            }
        } while (page.getMore());
        return List.copyOf(all);
    }

    static Rings rings(Channels channels, String node, int qpNumber, int count) {
        return new Rings(call(
                channels,
                VerbsGrpc.getReadRingsMethod(),
                ReadRingsRequest.newBuilder()
                        .setNode(node)
                        .setQpNum(qpNumber)
                        .setCount(count)
                        .build()));
    }

    private static <Q, R> R call(Channels channels, MethodDescriptor<Q, R> method, Q request) {
        try {
            return channels.look(method, request);
        } catch (UnavailableException e) {
            // A status with no cause of its own is the fabric's answer, so it is the node that is out of reach.
            Throwable error = e.getCause();
            if (error != null
                    && Status.fromThrowable(error).getCode() == Status.Code.UNAVAILABLE
                    && Status.fromThrowable(error).getCause() == null) {
                throw new UnavailableException(method.getBareMethodName() + " failed: " + Refusals.why(error), error);
            }
            throw e;
        }
    }
}
