package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.ReceiveSource;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Replays posts to a receive queue or an SRQ. */
final class ReceiveReplay {
    private ReceiveReplay() {}

    static void postRecv(JsonNode recorded) {
        JsonNode expect = recorded.get("expect");
        List<RecvWr> chain = chain(recorded.get("wrs"));

        RecordedCard card = afterPriorReceives(recorded);
        QpLayout layout = card.profile.layout();
        assertGeometry(card, recorded.get("rq"));
        RecordedRequests.assertOutcome(Bench.refusalOf(() -> card.qp.postRecv(chain)), expect);
        expect.get("wqes")
                .forEach(wqe -> card.assertHolds(
                        layout.recv().address() + wqe.get("offset").asInt(), wqe));
        assertThat(card.hexAt(layout.recvRecord(), 4))
                .isEqualTo(expect.get("db_record").asText());

        RecordedCard reader = afterPriorReceives(recorded);
        reader.bench.storeInRing(reader.profile.layout().recvRecord(), Vectors.bytes(expect.get("db_record")));
        Iterator<RecvWr> requests = chain.iterator();
        for (JsonNode wqe : expect.get("wqes")) {
            reader.bench.storeInRing(
                    reader.profile.layout().recv().address() + wqe.get("offset").asInt(), Vectors.withGarbage(wqe));
            assertThat(take(reader.qpAdapter, requests.next()))
                    .isEqualTo(wqe.get("index").asInt() & 0xffff);
        }
        assertThat(reader.qpAdapter.nextRecv(new RecvWqe())).isFalse();
    }

    /** The recording has only the ring's last state, so until then the adapter follows our driver's links. */
    static void postSrqRecv(JsonNode recorded) {
        RecordedCard card = new RecordedCard(recorded).createCq(0).createQp();
        Ring ring = card.srqLayout.ring();
        assertThat(ring.slots()).isEqualTo(recorded.at("/srq/wqe_cnt").asInt());
        assertThat(ring.stride()).isEqualTo(recorded.at("/srq/stride").asInt());
        Map<Integer, RecvWr> posted = new HashMap<>();
        for (JsonNode step : recorded.get("steps")) {
            if (step.has("complete")) {
                card.complete(false, step.get("complete").asInt());
                posted.remove(step.get("complete").asInt());
                continue;
            }
            List<RecvWr> chain = chain(step.get("post"));
            Optional<Refusal> refusal = Bench.refusalOf(() -> card.srq.postRecv(chain));
            assertThat(refusal.isEmpty()).isEqualTo(step.get("ret").asInt() == 0);
            int accepted = step.path("bad_wr").asInt(chain.size());
            refusal.ifPresent(it -> {
                boolean tooManySges = chain.get(accepted).getSgListCount()
                        > recorded.at("/srq/max_sge").asInt();
                assertThat(it.getBadIndex()).isEqualTo(accepted);
                assertThat(it.getErrorNumber())
                        .isEqualTo(tooManySges ? ErrorNumber.ERROR_NUMBER_EINVAL : ErrorNumber.ERROR_NUMBER_ENOMEM);
            });
            assertThat(card.srqAdapter.available()).isEqualTo(accepted);
            chain.subList(0, accepted).forEach(request -> posted.put(take(card.srqAdapter, request), request));
        }
        JsonNode expect = recorded.get("expect");
        card.assertHolds(ring.address(), expect);
        assertThat(card.srq.head()).isEqualTo(expect.get("head").asInt());
        assertThat(card.srq.tail()).isEqualTo(expect.get("tail").asInt());
        assertThat(card.hexAt(card.srqLayout.record(), 4))
                .isEqualTo(expect.get("db_record").asText());

        card.bench.storeInRing(ring.address(), Vectors.withGarbage(expect));
        posted.forEach((slot, request) -> {
            SgeList list = new SgeList();
            new ScatterList()
                    .read(
                            card.bench.rings(),
                            card.srqLayout.listAddress(slot),
                            card.srq.layout().maxSge(),
                            list);
            assertThat(Bench.sges(list)).isEqualTo(EmptySegments.asRead(request.getSgListList()));
        });
    }

    static void assertGeometry(RecordedCard card, JsonNode expected) {
        QpLayout layout = card.profile.layout();
        assertThat(card.qp.layout().granted().getMaxRecvWr())
                .isEqualTo(expected.get("wqe_cnt").asInt());
        assertThat(card.qp.layout().granted().getMaxRecvSge())
                .isEqualTo(expected.get("max_sge").asInt());
        assertThat(layout.recv().stride()).isEqualTo(expected.get("stride").asInt());
        assertThat(layout.recv().address() - layout.address())
                .isEqualTo(expected.get("offset").asLong());
    }

    private static RecordedCard afterPriorReceives(JsonNode recorded) {
        RecordedCard card = new RecordedCard(recorded).createCq(0).createQp();
        JsonNode prior = recorded.path("prior");
        RecvWr request = RecordedRequests.receive(prior.path("wr"));
        RecvWqe wqe = new RecvWqe();
        for (int left = prior.path("count").asInt(); left > 0; left--) {
            card.qp.postRecv(List.of(request));
            assertThat(card.qpAdapter.nextRecv(wqe)).isTrue();
            if (left > prior.get("outstanding").asInt()) {
                card.complete(false, wqe.index);
            }
        }
        return card;
    }

    /** Checks that the adapter's next receive is this request, and returns its index. */
    private static int take(ReceiveSource adapter, RecvWr request) {
        RecvWqe wqe = new RecvWqe();
        assertThat(adapter.nextRecv(wqe)).isTrue();
        assertThat(Bench.sges(wqe.data)).isEqualTo(EmptySegments.asRead(request.getSgListList()));
        return wqe.index;
    }

    private static List<RecvWr> chain(JsonNode wrs) {
        return Vectors.each(wrs).map(RecordedRequests::receive).toList();
    }
}
