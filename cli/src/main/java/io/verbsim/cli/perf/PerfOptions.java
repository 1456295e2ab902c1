package io.verbsim.cli.perf;

import io.verbsim.cli.options.Converters;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The flags of perftest, with its names and defaults. */
final class PerfOptions {
    private static final int MAX_SIZE = 1 << 30;
    private static final int LARGEST_OF_ALL = 1 << 23;
    private static final int MAX_QPS = 16_384;
    private static final int MAX_DEPTH = 32_768;
    /** Above this size perftest signals every request. */
    private static final int LARGEST_MODERATED = 8192;

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Parameters(paramLabel = "TEST", description = "One of ${COMPLETION-CANDIDATES}.")
    PerfTest test;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            converter = Bytes.class,
            description = "The size of a message, such as 64, 4K or 1M: 65536 for bandwidth and 2 for latency.")
    @Nullable
    Integer size;

    @Option(
            names = {"-a", "--all"},
            description = "Run every size from 2 bytes to 8 MiB.")
    boolean all;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "COUNT",
            description = "How many messages each QP sends: 5000 for write_bw, else 1000.")
    @Nullable
    Integer iterations;

    @Option(
            names = {"-D", "--duration"},
            paramLabel = "SECONDS",
            description = "Run for this long instead.")
    @Nullable
    Double seconds;

    @Option(
            names = {"-t", "--tx-depth"},
            paramLabel = "COUNT",
            defaultValue = "128",
            description = "How many requests each QP has outstanding.")
    int depth;

    @Option(
            names = {"-q", "--qp"},
            paramLabel = "COUNT",
            defaultValue = "1",
            description = "The number of QPs of a bandwidth test.")
    int qps;

    @Option(
            names = {"-c", "--connection"},
            paramLabel = "RC|UC|UD",
            defaultValue = "RC",
            description = "The type of the QPs.")
    QueuePair.Type type;

    @Option(
            names = {"-m", "--mtu"},
            paramLabel = "BYTES",
            description = "The path MTU, from 256 to 4096; by default the port's.")
    @Nullable
    Integer mtu;

    @Option(
            names = {"-u", "--qp-timeout"},
            paramLabel = "CODE",
            defaultValue = "14",
            description = "The ACK timeout is 4.096 us times 2 to this power.")
    int ackTimeout;

    @Option(
            names = {"-I", "--inline_size"},
            paramLabel = "BYTES",
            defaultValue = "0",
            description = "Send messages up to this size inline.")
    int inlineSize;

    @Option(
            names = {"-Q", "--cq-mod"},
            paramLabel = "COUNT",
            description = "Signal one request in this many: 100, or 1 above 8192 bytes.")
    @Nullable
    Integer signalEvery;

    @Option(
            names = {"-l", "--post_list"},
            paramLabel = "COUNT",
            defaultValue = "1",
            description = "Post this many requests at a time.")
    int chain;

    @Option(
            names = {"-R", "--rdma_cm"},
            description = "Connect through the connection manager, which makes two cxgb3 nodes speak iWARP.")
    boolean connectionManager;

    static final class Bytes implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            return (int) Converters.bytes(text, 1, MAX_SIZE, "a size from 1 byte to 1G, such as 64 or 4K");
        }
    }

    void check() {
        within("-n", iterations, 1, Integer.MAX_VALUE);
        within("-t", depth, 1, MAX_DEPTH);
        within("-q", qps, 1, MAX_QPS);
        within("-u", ackTimeout, 0, 31);
        within("-I", inlineSize, 0, 1024);
        within("-Q", signalEvery, 1, MAX_DEPTH);
        within("-l", chain, 1, depth);
        require(seconds == null || (seconds > 0 && seconds <= 86_400), "-D takes seconds, above 0 and up to 86400");
        require(seconds == null || iterations == null, "-n and -D exclude each other");
        require(size == null || !all, "-s and -a exclude each other");
        require(
                mtu == null || List.of(256, 512, 1024, 2048, 4096).contains(mtu),
                "-m takes 256, 512, 1024, 2048 or 4096");
        require(test.runsOn(type), type + " cannot run " + test);
        require(test.bandwidth || qps == 1, "-q is for bandwidth tests");
        require(
                !test.isAtomic() || (!all && (size == null || size == Long.BYTES)),
                "An atomic has 8 bytes, so it takes neither -s nor -a");
        require(
                !connectionManager || (type == QueuePair.Type.RC && mtu == null),
                "-R connects RC QPs, and chooses their MTU itself");
    }

    /** A datagram is at most the port's MTU. */
    List<Shape> shapes(int portMtu) {
        int largest = type == QueuePair.Type.UD ? Objects.requireNonNullElse(mtu, portMtu) : MAX_SIZE;
        require(size == null || size <= largest, "A UD message has at most the MTU of " + largest + " bytes");
        int usual = test.isAtomic() ? Long.BYTES : test.bandwidth ? Math.min(1 << 16, largest) : 2;
        IntStream sizes = all
                ? IntStream.iterate(2, bytes -> bytes <= Math.min(largest, LARGEST_OF_ALL), bytes -> 2 * bytes)
                : IntStream.of(Objects.requireNonNullElse(size, usual));
        return sizes.mapToObj(this::shape).toList();
    }

    private Shape shape(int bytes) {
        int moderation = Objects.requireNonNullElse(signalEvery, bytes > LARGEST_MODERATED ? 1 : 100);
        QpAttributes attributes = QpAttributes.none().timeout(ackTimeout);
        return new Shape(
                test,
                type,
                bytes,
                qps,
                depth,
                test.bandwidth ? Math.min(moderation, depth) : 1,
                chain,
                inlineSize,
                connectionManager,
                mtu == null ? attributes : attributes.pathMtu(mtu));
    }

    Extent extent() {
        return seconds != null
                ? Extent.of(Duration.ofNanos(Math.max(1, (long) (seconds * 1e9))))
                : Extent.of(Objects.requireNonNullElse(iterations, test == PerfTest.WRITE_BW ? 5000 : 1000));
    }

    private void within(String flag, @Nullable Integer value, int min, int max) {
        require(
                value == null || (value >= min && value <= max),
                flag + " takes from " + min + " to " + max + ", not " + value);
    }

    private void require(boolean holds, String complaint) {
        if (!holds) {
            throw new ParameterException(command.commandLine(), complaint);
        }
    }
}
