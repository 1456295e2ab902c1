package io.verbsim.benchmarks;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.memory.Arena;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.Domain;
import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.memory.Quota;
import io.verbsim.agent.memory.Registrar;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** A checked write of 64 bytes through one key after another. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class KeyTableBenchmark {
    private static final int LENGTH = 64;

    @Param({"1", "100000"})
    public int regions;

    private final Arena memory = new Arena(new Quota("context", 1 << 20, null), 1, () -> {});
    private final KeyTable table = new KeyTable(() -> 0, new SplittableRandom(1), KeyScheme.USUAL);
    private final Domain pd = new Domain(1, memory);
    private final Dma dma = new Dma(table, new Accessor(pd, "QP 72"), memory);
    private final MessageCursor message = new MessageCursor();
    private final long address = memory.allocate(LENGTH);
    private final ByteBuf data = Unpooled.directBuffer(LENGTH);
    private int[] keys = {};
    private int next;

    @Setup
    public void register() {
        Registrar registrar = new Registrar(table);
        keys = IntStream.range(0, regions)
                .map(unused -> registrar
                        .register(pd, address, LENGTH, address, Access.LOCAL_WRITE | Access.REMOTE_WRITE)
                        .value())
                .toArray();
    }

    @Benchmark
    public void write() {
        next = next + 1 == keys.length ? 0 : next + 1;
        dma.write(message.open(keys[next], address, LENGTH, Access.REMOTE_WRITE), data, 0, LENGTH);
    }
}
