package io.verbsim.agent.verbs;

import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.Stats;
import io.verbsim.v1.CounterGroup;
import io.verbsim.v1.CounterScope;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;

/** A node's counters as the API reports them: those that Linux has, under its names. */
public final class Counters {
    private Counters() {}

    public static List<CounterGroup> of(Stats stats) {
        return List.of(
                group(stats, CounterScope.COUNTER_SCOPE_PORT, Stat.PORT_XMIT_PACKETS, Stat.LINK_DOWNED),
                group(stats, CounterScope.COUNTER_SCOPE_NODE, Stat.RX_WRITE_REQUESTS, Stat.TCP_RETRANS_SEGS));
    }

    private static CounterGroup group(Stats stats, CounterScope scope, Stat first, Stat last) {
        CounterGroup.Builder group = CounterGroup.newBuilder().setScope(scope);
        for (Stat stat : EnumSet.range(first, last)) {
            // InfiniBand counts data in words of four bytes.
            int unit = stat == Stat.PORT_XMIT_DATA || stat == Stat.PORT_RCV_DATA ? Integer.BYTES : 1;
            group.addValuesBuilder()
                    .setName(stat.name().toLowerCase(Locale.ROOT))
                    .setValue(stats.get(stat) / unit);
        }
        return group.build();
    }
}
