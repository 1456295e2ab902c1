package io.verbsim.cli;

import static io.verbsim.sdk.Access.LOCAL_WRITE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.CaseFormat;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import io.verbsim.cli.output.Json;
import io.verbsim.cli.soak.History;
import io.verbsim.cli.soak.Report;
import io.verbsim.cli.soak.Vitals;
import io.verbsim.runtime.incident.Cause;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The public names that neither buf nor japicmp sees, a line each. */
final class Surface {
    /** Objects whose keys are data. */
    private static final Set<String> MAPS = Set.of("values", "fields", "requests_by_opcode", "drops_by_code", "dcqcn");

    private static final String RUN = "io.verbsim.cli.run.";

    private Surface() {}

    static List<CommandSpec> commands() {
        return Streams.stream(Traverser.<CommandLine>forTree(
                                line -> line.getSubcommands().values())
                        .depthFirstPreOrder(Verbsim.commandLine(Map.of())))
                .map(CommandLine::getCommandSpec)
                .toList();
    }

    /** Each name of each flag, with what its help says of the default and the variable. */
    static List<String> flags() {
        List<String> flags = new ArrayList<>();
        for (CommandSpec command : commands()) {
            for (OptionSpec option : command.options()) {
                String help = String.join(" ", option.description());
                String note = help.endsWith("]") ? " " + help.substring(help.lastIndexOf('[')) : "";
                List.of(option.names()).forEach(name -> flags.add(command.qualifiedName() + " " + name + note));
            }
        }
        return flags;
    }

    static List<String> codes() {
        return Stream.concat(
                        ArchitectureTest.PRODUCT.get(Cause.class).getAllSubclasses().stream(),
                        Stream.of(ArchitectureTest.PRODUCT.get(RUN + "Finding$Verdict")))
                .filter(type -> type.isEnum())
                .flatMap(type -> type.getEnumConstants().stream())
                .map(constant -> constant.name())
                .sorted()
                .toList();
    }

    /** A command, and the path of one of its keys. */
    static SortedSet<String> jsonKeys() throws IOException {
        SortedSet<String> keys = new TreeSet<>();
        try (TestCluster cluster = TestCluster.builder()
                .fabric("{version: 1, hosts: [node-a, node-b], defaults: {rate: 100Gbps, buffer: 1MiB}}")
                .virtualTime(true)
                .seed(1)
                .start()) {
            int qp = failOneWrite(cluster.open("node-a"), cluster.open("node-b"));
            for (String line : List.of(
                    "nodes",
                    "devinfo node-a",
                    "qps node-a",
                    "regions node-a",
                    "rings node-a " + qp,
                    "explain",
                    "counters",
                    "route node-a node-b",
                    "perf read_bw -n 5 --warm-up 0",
                    "perf read_lat -n 5 --warm-up 0",
                    "fault add drop",
                    "fault list")) {
                String json = Outcome.of(line + " --json --fabric " + cluster.address())
                        .succeeded();
                collect(line.replaceAll("^(fault \\w+|\\w+).*", "$1 "), new ObjectMapper().readTree(json), keys);
            }
        }
        for (String line :
                List.of("topology ../examples/fabrics/victim.yaml", "flows --pattern incast --hosts 3 --size 4KB")) {
            collect(
                    line.replaceAll(" .*", " "),
                    new ObjectMapper().readTree(Outcome.of(line + " --json").succeeded()),
                    keys);
        }
        StringWriter soak = new StringWriter();
        History process = new History("fabric", List.of(new Vitals(0, 0, 0, 0, 0)));
        Json.print(
                new Report(true, List.of(), 0, 0, 0, Map.of(), 0, 0, 0, 0, 0, List.of(process)), new PrintWriter(soak));
        collect("soak ", new ObjectMapper().readTree(soak.toString()), keys);
        // These two need Linux and the C library to run, so their keys are read from their records.
        collect("run ", ArchitectureTest.PRODUCT.get(RUN + "Result").reflect(), keys);
        collect(
                "hunt ",
                ArchitectureTest.PRODUCT.get(RUN + "HuntCommand$Outcome").reflect(),
                keys);
        return keys;
    }

    private static int failOneWrite(Context a, Context b) {
        MemoryRegion source = a.allocPd().register(a.allocate(8), LOCAL_WRITE);
        QueuePair qp = source.pd().createQp(QueuePair.Type.RC, a.createCq(16));
        QueuePair.connect(qp, b.allocPd().createQp(QueuePair.Type.RC, b.createCq(16)));
        qp.post(SendRequest.write(source.sge(), new RemoteAddress(0, 0xbad)));
        qp.sendCq().await();
        return qp.number();
    }

    private static void collect(String path, Type type, Set<String> keys) {
        if (type instanceof ParameterizedType list) {
            collect(path + "[]", list.getActualTypeArguments()[0], keys);
        } else if (type instanceof Class<?> record && record.isRecord()) {
            for (RecordComponent component : record.getRecordComponents()) {
                String key = path + "." + CaseFormat.LOWER_CAMEL.to(CaseFormat.LOWER_UNDERSCORE, component.getName());
                keys.add(key);
                collect(key, component.getGenericType(), keys);
            }
        }
    }

    private static void collect(String path, JsonNode node, Set<String> keys) {
        if (node.isArray()) {
            node.forEach(element -> collect(path + "[]", element, keys));
            return;
        }
        node.forEachEntry((key, value) -> {
            keys.add(path + "." + key);
            if (!MAPS.contains(key)) {
                collect(path + "." + key, value, keys);
            }
        });
    }
}
