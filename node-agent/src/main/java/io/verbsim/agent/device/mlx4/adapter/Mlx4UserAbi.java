package io.verbsim.agent.device.mlx4.adapter;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.device.mlx4.format.ArmWord;
import io.verbsim.agent.device.mlx4.format.CqEntry;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.Flavour;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.agent.device.mlx4.format.Mlx4Limits;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.device.mlx4.format.SqGeometry;
import io.verbsim.agent.device.mlx4.format.SrqLayout;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.wire.LinkLayer;
import java.util.Map;

/** The structs of {@code rdma/mlx4-abi.h}. A command names a buffer, and the sizes in it say where the rings lie. */
final class Mlx4UserAbi implements UserAbi {
    private static final int VERSION = 4;

    /** The driver finds a QP by its number modulo this, so it must cover every number. */
    private static final int QP_TABLE_SIZE = 1 << 23;

    private static final int BUFFER = 0;
    private static final int RECORD = 8;
    private static final int LOG_SEND_SLOTS = 16;
    private static final int LOG_SEND_STRIDE = 17;
    private static final int INLINE_RECEIVE = 20;

    private final Mlx4Config config;

    Mlx4UserAbi(Mlx4Config config) {
        this.config = config;
    }

    @Override
    public int version() {
        return VERSION;
    }

    @Override
    public String modalias() {
        return "pci:v000015B3d00001007sv000015B3sd00000000bc02sc80i00";
    }

    @Override
    public int pciVendor() {
        return 0x15b3;
    }

    @Override
    public long timestampMask() {
        return CqEntry.TIMESTAMP_MASK;
    }

    /** BlueFlame is off: its copy of a WQE would go to a page that nobody reads. */
    @Override
    public void writeContext(ByteBuf response) {
        int largeCqes = config.cqeSize() > CqEntry.LENGTH ? 1 : 0;
        int blueFlame = 0;
        response.writeIntLE(largeCqes)
                .writeIntLE(QP_TABLE_SIZE)
                .writeIntLE(blueFlame)
                .writeIntLE(config.cqeSize());
    }

    @Override
    public void writePd(ByteBuf response, int number) {
        response.writeLongLE(number);
    }

    @Override
    public void writeCq(ByteBuf response, int number) {
        response.writeLongLE(number);
    }

    @Override
    public void writeSrq(ByteBuf response, int number) {
        response.writeLongLE(number);
    }

    @Override
    public Map<Integer, Integer> doorbells() {
        return Map.of(QpLayout.DOORBELL, Integer.BYTES, ArmWord.DOORBELL, Long.BYTES);
    }

    @Override
    public long readDoorbell(ByteBuf word) {
        return word.isReadable(Long.BYTES)
                ? word.readLong()
                : word.isReadable(Integer.BYTES) ? word.readUnsignedInt() : 0;
    }

    @Override
    public Rings ringsOf(ByteBuf command, Pinnable memory, LinkLayer link) {
        return new NamedRings(command, memory, link, config.cqeSize());
    }

    private record NamedRings(ByteBuf command, Pinnable rings, LinkLayer link, int cqeSize) implements Rings {
        @Override
        public CqLayout cq(int number, int entries, boolean timestamps) {
            return new CqLayout(number, ringAt(Sizes.powerOfTwo(entries + 1), cqeSize), record(2), link, timestamps);
        }

        @Override
        public CqLayout resized(Layout.OfCq cq, int entries) {
            CqLayout old = (CqLayout) cq;
            return new CqLayout(
                    old.number(), ringAt(Sizes.powerOfTwo(entries + 1), cqeSize), old.record(), link, old.timestamps());
        }

        @Override
        public SrqLayout srq(int number, int maxWr, int maxSge) {
            Ring ring = ringAt(Sizes.powerOfTwo(maxWr + 1), SrqLayout.strideFor(maxSge));
            return new SrqLayout(ring, maxSge, record(1));
        }

        @Override
        public QpLayout qp(QpSpec spec) {
            Mlx4Limits.require("inl_recv_sz", command.getIntLE(INLINE_RECEIVE), 0);
            if (1L << Math.min(command.getUnsignedByte(LOG_SEND_STRIDE), Integer.SIZE)
                    > Sizes.powerOfTwo(Mlx4Limits.MAX_WQE_BYTES)) {
                SqGeometry.requireRoom(spec, Flavour.USER);
            }
            int stride =
                    size("the stride of the send queue", LOG_SEND_STRIDE, SqGeometry.CHUNK, Mlx4Limits.MAX_WQE_BYTES);
            int slots = size("the depth of the send queue", LOG_SEND_SLOTS, 1, Mlx4Limits.MAX_RING_SLOTS);
            SqGeometry sq = SqGeometry.ofUserRing(spec, slots, stride);
            long record = spec.usesSrq() ? 0 : record(1);
            QpLayout layout = QpLayout.at(command.getLongLE(BUFFER), record, spec.number(), spec, link, sq);
            require(layout.send());
            require(layout.recv());
            return layout;
        }

        private int size(String name, int logField, int least, int most) {
            long size = 1L << Math.min(command.getUnsignedByte(logField), Integer.SIZE);
            if (size < least || size > Sizes.powerOfTwo(most)) {
                throw Refused.invalid(
                        DeviceCause.QUEUE_TOO_LARGE,
                        "%s is %d, and mlx4 allows from %d to %d",
                        name,
                        size,
                        least,
                        Sizes.powerOfTwo(most));
            }
            return (int) size;
        }

        private Ring ringAt(int slots, int stride) {
            return require(new Ring(command.getLongLE(BUFFER), slots, stride));
        }

        private Ring require(Ring ring) {
            rings.require(ring.address(), ring.end() - ring.address());
            return ring;
        }

        private long record(int words) {
            long address = command.getLongLE(RECORD);
            rings.require(address, (long) words * Integer.BYTES);
            return address;
        }
    }
}
