package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.v1.CounterGroup;
import io.verbsim.v1.CounterScope;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The counters of one direction of a link, under the names that Linux gives those of the port that sends on it. */
final class LinkCounters {
    private LinkCounters() {}

    static CounterGroup of(Direction direction) {
        Map<String, Long> values = new LinkedHashMap<>();
        values.put("port_xmit_packets", direction.packets());
        values.put("port_xmit_data", direction.bytes() / Integer.BYTES);
        values.put("port_xmit_discards", direction.dropped());
        values.put("link_downed", (long) direction.link().outages());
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
