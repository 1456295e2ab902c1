package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import io.verbsim.fabric.topology.Queueing.Ecn;
import io.verbsim.fabric.topology.Queueing.FlowControl;
import io.verbsim.internal.QueueSettings;
import io.verbsim.internal.ReadCongestionResponse;
import io.verbsim.wire.Priorities;
import java.util.Objects;
import java.util.stream.IntStream;

/** Lists what a fabric file's keys for congestion give each switch and link. */
public final class CongestionSettings {
    private CongestionSettings() {}

    /** A link with no rate has no queue, so its settings do nothing and are left out. */
    public static ReadCongestionResponse of(Topology topology) {
        Congestion congestion = topology.congestion();
        ReadCongestionResponse.Builder all = ReadCongestionResponse.newBuilder();
        if (congestion.dcqcn() != null) {
            all.setDcqcn(congestion.dcqcn());
        }
        for (String name : topology.switches()) {
            Congestion.Switch settings = congestion.of(name);
            if (!settings.equals(Congestion.NONE.usual())) {
                all.addSwitchesBuilder()
                        .setName(name)
                        .setBufferBytes(settings.bufferBytes())
                        .setAlpha(settings.alpha())
                        .setWatchdogNs(settings.watchdogNs());
            }
        }
        topology.links().stream()
                .filter(link -> link.traits().bitsPerSecond() != 0)
                .map(link -> of(link, all.hasDcqcn()))
                .filter(queue -> !queue.getFlowControl().isEmpty() || queue.hasEcn())
                .forEach(all::addLinks);
        return all.build();
    }

    private static QueueSettings of(LinkSpec link, boolean dcqcn) {
        Queueing queueing = link.traits().queueing();
        QueueSettings.Builder queue =
                QueueSettings.newBuilder().setName(link.name()).setTrustsVlan(queueing.trustsVlan());
        if (queueing.flowControl() != FlowControl.UNMODELLED) {
            queue.setFlowControl(Ascii.toLowerCase(queueing.flowControl().name()));
        }
        if (queueing.flowControl() == FlowControl.PFC) {
            queue.setHeadroomBytes(queueing.headroomBytes());
            IntStream.range(0, Priorities.COUNT)
                    .filter(priority -> (queueing.lossless() >> priority & 1) != 0)
                    .forEach(queue::addPfcPriorities);
        }
        Ecn ecn = Objects.requireNonNullElse(queueing.ecn(), dcqcn ? Ecn.USUAL : Ecn.OFF);
        if (!ecn.equals(Ecn.OFF)) {
            Ecn marking = ecn.at(link.traits().bitsPerSecond());
            queue.getEcnBuilder()
                    .setKminBytes(marking.kminBytes())
                    .setKmaxBytes(marking.kmaxBytes())
                    .setPmax(marking.pmax());
        }
        return queue.build();
    }
}
