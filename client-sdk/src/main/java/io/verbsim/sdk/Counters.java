package io.verbsim.sdk;

import io.verbsim.v1.CounterGroup;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** A snapshot of the counters of one port, node or link. They start at zero with the process that keeps them. */
public final class Counters {
    /** What is counted. */
    public enum Scope {
        /** What a node's port has sent and received, as in the {@code counters} directory of a port in sysfs. */
        PORT,
        /** What a node's transports have done, as in the {@code hw_counters} directory. */
        NODE,
        /** One direction of a link of the fabric. */
        LINK,
        /** A scope that this version of the SDK does not know. */
        UNKNOWN
    }

    private final CounterGroup group;
    private final Map<String, Long> values = new LinkedHashMap<>();

    Counters(CounterGroup group) {
        this.group = group;
        group.getValuesList().forEach(value -> values.put(value.getName(), value.getValue()));
    }

    public Scope scope() {
        return Codes.COUNTER_SCOPE.decode(group.getScopeValue());
    }

    /** The node's name, or the link's. */
    public String name() {
        return group.getName();
    }

    /** For a link, the end that sends. */
    public Optional<String> from() {
        return Values.optional(group.getFrom());
    }

    /** For a link, the end that receives. */
    public Optional<String> to() {
        return Values.optional(group.getTo());
    }

    /** By the names that Linux uses, such as {@code port_xmit_packets}. Later versions may add more. */
    public Map<String, Long> values() {
        return Collections.unmodifiableMap(values);
    }

    @Override
    public String toString() {
        return scope() + " " + name() + " " + values;
    }
}
