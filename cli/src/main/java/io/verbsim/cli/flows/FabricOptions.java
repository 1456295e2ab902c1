package io.verbsim.cli.flows;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import io.verbsim.agent.transport.Port;
import io.verbsim.cli.options.ConfigOption;
import io.verbsim.cli.options.Converters;
import io.verbsim.fabric.topology.BadFileException;
import io.verbsim.fabric.topology.Congestion;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.fabric.topology.LinkSpec;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.fabric.topology.Queueing;
import io.verbsim.fabric.topology.Topology;
import io.verbsim.internal.DcqcnParameters;
import io.verbsim.wire.LinkLayer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The fabric that flows run on: a file, and the flags that override it. */
final class FabricOptions {
    private static final long USUAL_RATE = 100_000_000_000L;
    private static final long USUAL_LATENCY_NS = 1000;

    enum FlowControl {
        PFC,
        NONE
    }

    enum Control {
        DCQCN,
        NONE
    }

    static final class Mtu implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            Integer mtu = Ints.tryParse(text.strip());
            if (mtu == null || mtu < 64 || mtu > 9000 || mtu % Integer.BYTES != 0) {
                throw new TypeConversionException("'" + text + "' is not a multiple of 4 from 64 to 9000");
            }
            return mtu;
        }
    }

    static final class Buffer implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return Converters.bytes(text, 64 << 10, 1 << 30, "a size from 64KiB to 1GiB, such as 12MiB");
        }
    }

    @Mixin
    ConfigOption config;

    @Option(
            names = "--mtu",
            paramLabel = "BYTES",
            converter = Mtu.class,
            description = "The payload of a packet. By default the least that a link has, or 4096.")
    @Nullable
    Integer mtu;

    @Option(
            names = "--switch-buffer",
            paramLabel = "SIZE",
            converter = Buffer.class,
            description = "The memory of each switch. By default what the file says, or 12MiB.")
    @Nullable
    Long switchBuffer;

    @Option(
            names = "--flow-control",
            paramLabel = "pfc|none",
            description = "By default what the file says, or pfc, which on InfiniBand means credits.")
    @Nullable
    FlowControl flowControl;

    @Option(names = "--congestion", paramLabel = "dcqcn|none", description = "By default what the file says, or none.")
    @Nullable
    Control congestion;

    @Option(
            names = "--dcqcn",
            paramLabel = "NAME=VALUE",
            split = ",",
            description = "Parameters of DCQCN, such as rpg_min_rate=1000. They turn it on.")
    Map<String, String> dcqcn = Map.of();

    @Option(
            names = "--link-rate",
            paramLabel = "RATE",
            converter = Converters.BitRate.class,
            description =
                    "The rate of links that have none, by default 100Gbps. If they have no latency either, they get 1us.")
    long linkRate = USUAL_RATE;

    /** With no file, the hosts are on one switch and are named by their numbers. */
    FabricFile read(int hosts) {
        FabricFile file = config.file != null
                ? ConfigOption.parse(config.file)
                : new FabricFile(star(hosts), List.of(), List.of());
        Topology given = file.topology();
        Set<String> onInfiniband = given.hosts().stream()
                .filter(host -> host.linkLayer() == LinkLayer.INFINIBAND)
                .map(HostSpec::name)
                .collect(Collectors.toSet());
        boolean all = onInfiniband.size() == given.hosts().size();
        if (!onInfiniband.isEmpty() && mtu != null && mtu > Port.MAX_MTU) {
            throw new BadFileException(
                    config.file + " has hosts on InfiniBand, where --mtu is at most " + Port.MAX_MTU);
        }
        if (all && (congestion == Control.DCQCN || !dcqcn.isEmpty())) {
            throw new BadFileException("DCQCN is for RoCE, and the hosts of " + config.file + " are on InfiniBand");
        }
        // Every hop of every packet reads its link's traits, and a shared object stays in the CPU's cache.
        Interner<LinkTraits> shared = Interners.newStrongInterner();
        List<LinkSpec> links = given.links().stream()
                .map(link -> new LinkSpec(
                        link.name(),
                        link.a(),
                        link.b(),
                        shared.intern(change(
                                link.traits(),
                                all || onInfiniband.contains(link.a()) || onInfiniband.contains(link.b())))))
                .toList();
        return new FabricFile(
                new Topology(
                        given.switches(), given.hosts(), links, given.switchDescriptions(), change(given.congestion())),
                file.faults(),
                file.omissions());
    }

    private LinkTraits change(LinkTraits link, boolean infiniband) {
        Queueing.FlowControl lossless = infiniband ? Queueing.FlowControl.CREDITS : Queueing.FlowControl.PFC;
        Queueing.FlowControl given = link.queueing().flowControl();
        Queueing.FlowControl chosen = flowControl == FlowControl.NONE
                ? Queueing.FlowControl.NONE
                : flowControl == FlowControl.PFC || given == Queueing.FlowControl.UNMODELLED ? lossless : given;
        return new LinkTraits(
                link.bitsPerSecond() != 0 ? link.bitsPerSecond() : linkRate,
                link.takesTime() ? link.latencyNs() : USUAL_LATENCY_NS,
                Objects.requireNonNullElse(mtu, link.mtu()),
                link.bufferBytes(),
                link.queueing().with(chosen));
    }

    private Congestion change(Congestion given) {
        boolean on = congestion != null ? congestion == Control.DCQCN : given.dcqcn() != null || !dcqcn.isEmpty();
        DcqcnParameters parameters =
                Objects.requireNonNullElse(given.dcqcn(), DcqcnParameters.getDefaultInstance()).toBuilder()
                        .mergeFrom(Congestion.parameters("--dcqcn", dcqcn))
                        .build();
        return new Congestion(
                change(given.usual()),
                Map.copyOf(Maps.transformValues(given.switches(), this::change)),
                on ? parameters : null);
    }

    private Congestion.Switch change(Congestion.Switch given) {
        return switchBuffer == null ? given : new Congestion.Switch(switchBuffer, given.alpha(), given.watchdogNs());
    }

    private static Topology star(int hosts) {
        List<String> names =
                IntStream.range(0, hosts).mapToObj(Integer::toString).toList();
        return new Topology(
                List.of("switch"),
                names.stream()
                        .map(name -> new HostSpec(name, null, null, null, ""))
                        .toList(),
                names.stream()
                        .map(name ->
                                new LinkSpec(LinkSpec.defaultName(name, "switch", 1), name, "switch", LinkTraits.IDEAL))
                        .toList(),
                Map.of());
    }
}
