package io.verbsim.agent.device.mlx4;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.Bystander;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.DeviceCause;
import io.verbsim.agent.device.DriverContext;
import io.verbsim.agent.device.DriverCq;
import io.verbsim.agent.device.DriverQp;
import io.verbsim.agent.device.DriverSrq;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.Queues;
import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.Sizes;
import io.verbsim.agent.device.UserAbi;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.runtime.incident.Refused;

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
    private final WqeReader reader;
    private final ScatterList list;

    Mlx4UserAbi(Mlx4Config config, WqeReader reader, ScatterList list) {
        this.config = config;
        this.reader = reader;
        this.list = list;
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
    public void writeNumber(ByteBuf response, int number) {
        response.writeLongLE(number);
    }

    @Override
    public Queues ringsOf(ByteBuf command, Pinnable rings, boolean timestamps) {
        return new Named(command, rings, timestamps);
    }

    private final class Named implements Queues {
        private final ByteBuf command;
        private final Pinnable rings;
        private final boolean timestamps;

        Named(ByteBuf command, Pinnable rings, boolean timestamps) {
            this.command = command;
            this.rings = rings;
            this.timestamps = timestamps;
        }

        @Override
        public Device.Ends<DriverCq, AdapterCq> createCq(DriverContext context, int cqNumber, int entries) {
            Ring ring = ringAt(0, Sizes.powerOfTwo(entries + 1), config.cqeSize());
            CqLayout layout =
                    new CqLayout(cqNumber, ring, record(2), context.port().linkLayer(), timestamps);
            ProgramCq cq = new ProgramCq(rings, layout);
            return new Device.Ends<>(cq, Bystander.watch(new Mlx4AdapterCq(rings, layout), cq::onWritten));
        }

        @Override
        public Device.Ends<DriverSrq, AdapterSrq> createSrq(DriverContext context, int maxWr, int maxSge) {
            int stride = SrqLayout.strideFor(maxSge);
            SrqLayout layout = new SrqLayout(ringAt(0, Sizes.powerOfTwo(maxWr + 1), stride), maxSge, record(1));
            return new Device.Ends<>(new ProgramSrq(rings, layout), new Mlx4AdapterSrq(rings, layout, list));
        }

        @Override
        public Device.Ends<DriverQp, AdapterQp> createQp(DriverContext context, QpSpec spec, Runnable onDoorbell) {
            Mlx4Limits.require("inl_recv_sz", command.getIntLE(INLINE_RECEIVE), 0);
            int stride =
                    size("the stride of the send queue", LOG_SEND_STRIDE, SqGeometry.CHUNK, Mlx4Limits.MAX_WQE_BYTES);
            int slots = size("the depth of the send queue", LOG_SEND_SLOTS, 1, Mlx4Limits.MAX_RING_SLOTS);
            boolean ownReceives = spec.srq() == null;
            int recvSlots = ownReceives ? Sizes.powerOfTwo(spec.cap().getMaxRecvWr()) : 0;
            int recvStride = DataSegment.LENGTH * Sizes.powerOfTwo(spec.cap().getMaxRecvSge());
            boolean recvFirst = recvStride > stride;
            QpLayout layout = new QpLayout(
                    spec.number(),
                    spec.pd(),
                    WqeFormat.of(spec),
                    context.port().linkLayer(),
                    ringAt(recvFirst ? recvSlots * recvStride : 0, slots, stride),
                    Math.min(stride, Mlx4Limits.MAX_WQE_BYTES),
                    ringAt(recvFirst ? 0 : slots * stride, recvSlots, recvStride),
                    ownReceives ? record(1) : 0);
            return new Device.Ends<>(
                    new ProgramQp(rings, layout, spec), new Mlx4AdapterQp(rings, layout, reader, list, onDoorbell));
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

        private Ring ringAt(int offset, int slots, int stride) {
            Ring ring = new Ring(command.getLongLE(BUFFER) + offset, slots, stride);
            rings.require(ring.address(), (long) slots * stride);
            return ring;
        }

        private long record(int words) {
            long address = command.getLongLE(RECORD);
            rings.require(address, (long) words * Integer.BYTES);
            return address;
        }
    }
}
