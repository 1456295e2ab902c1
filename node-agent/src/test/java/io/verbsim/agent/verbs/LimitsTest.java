package io.verbsim.agent.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.google.common.collect.ContiguousSet;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.CqEvent;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The limits that are too large to reach through a client in good time. */
final class LimitsTest {
    private static final int MILLION = 1_048_576;

    private final VirtualClock clock = new VirtualClock();
    private final List<String> causes = new ArrayList<>();
    private final Device device = Devices.create("mlx4", clock::nowNs);
    private final Node node = new Node(
            device.adapter(),
            LinkLayer.ETHERNET,
            false,
            NodeLimits.DEFAULT,
            clock,
            new SplittableRandom(1),
            this::record,
            new SimpleMeterRegistry());
    private HostedContext context;

    @BeforeEach
    void open() {
        node.linkUp(PortAddress.ethernet(1, 0x0a000001, 0), null);
        context = new HostedNode(node, device).open(() -> {});
    }

    @AfterEach
    void close() {
        node.close();
    }

    @Test
    void bufferPastTheLimitIsRefusedUntilAnotherContextGivesUpOne() {
        takeAllButOne(node.bufferNumbers);
        HostedContext other = new HostedNode(node, device).open(() -> {});
        other.buffers().allocate(1);

        assertRefused(() -> context.buffers().allocate(1), "1048576 buffers");
        other.close();
        assertThat(context.buffers().allocate(1)).isNotZero();
    }

    @Test
    void addressHandlePastTheAdvertisedLimitIsRefusedUntilOneIsDestroyed() {
        int pd = context.allocPd().getPd();
        AhAttr peer = AhAttr.newBuilder().setDgid("10.0.0.2").build();
        takeAllButOne(node.ahNumbers);
        int last = context.createAh(pd, peer);

        assertThat(node.queryDevice().getMaxAh()).isEqualTo(MILLION);
        assertRefused(() -> context.createAh(pd, peer), "1048576 address handles");
        context.destroyAh(last);
        assertThat(context.createAh(pd, peer)).isNotEqualTo(last);
    }

    @Test
    void fullMailboxKeepsTheNewestEventsAndRecordsEachLoss() {
        Mailbox<CqEvent> mailbox = context.verbs().cqEvents();
        IntStream.range(0, 65_536 + 2)
                .forEach(cq -> mailbox.add(CqEvent.newBuilder().setCq(cq).build()));

        List<Integer> kept = new ArrayList<>();
        while (!mailbox.isEmpty()) {
            mailbox.take().forEach(event -> kept.add(event.getCq()));
        }
        assertThat(kept).isEqualTo(ContiguousSet.closedOpen(2, 65_536 + 2).asList());
        assertThat(causes).containsExactly("EVENTS_OVERFLOWED", "EVENTS_OVERFLOWED");
    }

    /** The numbers stand in for their objects, which would take seconds to make. */
    private static void takeAllButOne(NumberPool numbers) {
        HeapShare heap = new HeapShare(new HeapShare.Budget(0));
        IntStream.range(1, MILLION).forEach(unused -> numbers.take(heap, 0));
    }

    private static void assertRefused(ThrowingCallable call, String figure) {
        assertThatExceptionOfType(Refused.class)
                .isThrownBy(call)
                .withMessageContaining(figure)
                .satisfies(refused -> {
                    assertThat(refused.refusal().getErrorNumber()).isEqualTo(ErrorNumber.ERROR_NUMBER_ENOMEM);
                    assertThat(refused.refusal().getCode()).isEqualTo("LIMIT_EXCEEDED");
                });
    }

    private IncidentRecord record(IncidentRecord.Builder incident) {
        causes.add(incident.getCode());
        return incident.build();
    }
}
