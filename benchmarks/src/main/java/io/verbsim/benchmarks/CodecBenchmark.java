package io.verbsim.benchmarks;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import java.util.concurrent.TimeUnit;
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

/** Writing and reading one RDMA write, with its checksums. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class CodecBenchmark {
    @Param({"64", "4096"})
    public int payload;

    @Param({"ETHERNET", "INFINIBAND"})
    public LinkLayer layer = LinkLayer.ETHERNET;

    private final ByteBuf buffer = Unpooled.directBuffer(8192);
    private final AddressVector to = new AddressVector();
    private final Frame arrived = new Frame();
    private FrameWriter writer = writer();
    private int length;

    private FrameWriter writer() {
        return new FrameWriter(
                layer == LinkLayer.ETHERNET
                        ? PortAddress.ethernet(1, 0x0a000001, 0)
                        : PortAddress.infiniband(1, 0x0a000001, 1));
    }

    @Setup
    public void writeOne() {
        writer = writer();
        to.gid(Gid.ofIpv4(0x0a000002));
        length = write();
    }

    @Benchmark
    public int write() {
        Frame frame = writer.begin(buffer, 0, to, 72, 73, Opcode.RC_WRITE_ONLY, payload);
        frame.bth().psn(1);
        frame.reth().address(1 << 20).rkey(0x1a02).dmaLength(payload);
        return frame.seal();
    }

    @Benchmark
    public long parseAndVerify() {
        if (arrived.parse(layer, buffer, 0, length) != null || arrived.verify() != null) {
            throw new IllegalStateException("The frame is bad.");
        }
        return arrived.reth().address();
    }
}
