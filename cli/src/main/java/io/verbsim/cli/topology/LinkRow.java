package io.verbsim.cli.topology;

import io.verbsim.cli.output.Json;
import io.verbsim.fabric.topology.LinkSpec;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Units;
import io.verbsim.runtime.incident.Words;
import io.verbsim.sdk.Topology;
import org.jspecify.annotations.Nullable;

/** One link in a listing. Its components are the keys of a link in {@code topology --json} and {@code route --json}. */
record LinkRow(
        String name,
        String a,
        String b,
        @Nullable Long bitsPerSecond,
        long latencyNs,
        int mtu,
        @Nullable Long bufferBytes,
        boolean up) {

    static LinkRow of(LinkSpec link) {
        LinkTraits traits = link.traits();
        return new LinkRow(
                link.name(),
                link.a(),
                link.b(),
                limit(traits.bitsPerSecond()),
                traits.latencyNs(),
                traits.mtuOrLargest(),
                limit(traits.bufferBytes()),
                true);
    }

    static LinkRow of(Topology.Link link) {
        return new LinkRow(
                link.name(),
                link.ends().get(0),
                link.ends().get(1),
                Json.orNull(link.bitsPerSecond()),
                link.latency().toNanos(),
                link.mtu(),
                Json.orNull(link.bufferBytes()),
                link.up());
    }

    static @Nullable Long limit(long zeroForNone) {
        return zeroForNone == 0 ? null : zeroForNone;
    }

    static String rate(@Nullable Long bitsPerSecond) {
        return bitsPerSecond == null ? "-" : Units.rate(bitsPerSecond);
    }

    static String latency(long nanoseconds) {
        return nanoseconds == 0 ? "-" : Words.duration(nanoseconds);
    }

    /** Whether its ends alone do not tell which link it is: it has a name of its own, or is not the first of several. */
    boolean needsItsName() {
        return !name.equals(LinkSpec.defaultName(a, b, 1));
    }
}
