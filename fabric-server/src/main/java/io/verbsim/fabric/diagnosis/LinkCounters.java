package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Lane;
import io.verbsim.v1.CounterGroup;
import io.verbsim.v1.CounterScope;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The counters of one direction of a link, under the names that Linux gives those of the port that sends on it. */
public final class LinkCounters {
    private LinkCounters() {}

    public static CounterGroup of(Direction direction) {
        Map<String, Long> values = new LinkedHashMap<>();
        values.put("port_xmit_packets", direction.packets());
        values.put("port_xmit_data", direction.bytes() / Integer.BYTES);
        values.put("port_xmit_discards", direction.dropped());
        values.put("link_downed", (long) direction.link().outages());
        if (direction.modelsCongestion()) {
            values.put("port_xmit_wait", TimeUnit.NANOSECONDS.toMicros(direction.stoppedNs()));
            values.put("ecn_marked_packets", direction.marked());
        }
        for (Lane lane : direction.lanes()) {
            if (lane.pauseFrames() > 0) {
                String name = "rx_prio" + lane.priority() + "_pause";
                values.put(name, lane.pauseFrames());
                values.put(name + "_duration", TimeUnit.NANOSECONDS.toMicros(lane.stoppedNs(direction.nowNs())));
                values.put(name + "_transition", lane.stops());
            }
        }
        for (Lane lane : direction.reverse().lanes()) {
            if (lane.pauseFrames() > 0) {
                values.put("tx_prio" + lane.priority() + "_pause", lane.pauseFrames());
                values.put(
                        "tx_prio" + lane.priority() + "_pause_duration",
                        TimeUnit.NANOSECONDS.toMicros(lane.stoppedNs(direction.nowNs())));
            }
        }
        direction.drops().forEach((cause, count) -> values.put("drop_" + cause.toLowerCase(Locale.ROOT), count));
        CounterGroup.Builder group = CounterGroup.newBuilder()
                .setScope(CounterScope.COUNTER_SCOPE_LINK)
                .setName(direction.link().name())
                .setFrom(direction.from().name())
                .setTo(direction.to().name());
        values.forEach((name, value) -> group.addValuesBuilder().setName(name).setValue(value));
        return group.build();
    }
}
