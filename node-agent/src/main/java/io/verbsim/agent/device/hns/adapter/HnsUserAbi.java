package io.verbsim.agent.device.hns.adapter;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.device.hns.format.CqEntry;
import io.verbsim.agent.device.hns.format.CqLayout;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.HnsLimits;
import io.verbsim.agent.device.hns.format.QpGeometry;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.SrqLayout;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.QpType;
import io.verbsim.wire.LinkLayer;
import java.util.Map;

/** The structs of {@code rdma/hns-abi.h}, for a hip08. libhns refuses UD QPs and address handles on that card. */
final class HnsUserAbi implements UserAbi {
    /** The driver finds a QP or an SRQ by its number modulo this, so it must cover every number. */
    private static final int TABLE_SIZE = 1 << 23;

    private static final int BUFFER = 0;
    private static final int RECORD = 8;
    private static final int SRQ_INDEX = 16;
    private static final int SRQ_FLAGS = 24;
    private static final int LOG_SEND_SLOTS = 16;
    private static final int SEND_RECORD = 24;

    private static final int USES_RECORD = 1;
    private static final int USES_BOTH_RECORDS = 3;

    @Override
    public int version() {
        return 1;
    }

    @Override
    public String modalias() {
        return "pci:v000019E5d0000A222sv000019E5sd00000000bc02sc00i00";
    }

    @Override
    public int pciVendor() {
        return HnsLimits.ATTRIBUTES.getVendorId();
    }

    @Override
    public long timestampMask() {
        return 0;
    }

    /** The fields after these turn on newer features, and stay zero. */
    @Override
    public void writeContext(ByteBuf response) {
        response.writeIntLE(TABLE_SIZE)
                .writeIntLE(CqEntry.LENGTH)
                .writeIntLE(TABLE_SIZE)
                .writeZero(5 * Integer.BYTES);
    }

    @Override
    public void writePd(ByteBuf response, int number) {
        response.writeIntLE(number);
    }

    @Override
    public void writeCq(ByteBuf response, int number) {
        response.writeLongLE(number).writeLongLE(USES_RECORD);
    }

    /** A driver that cannot keep a record does not read the flag. */
    @Override
    public void writeSrq(ByteBuf response, int number) {
        response.writeIntLE(number).writeIntLE(USES_RECORD);
    }

    @Override
    public void writeQp(ByteBuf response) {
        response.writeLongLE(USES_BOTH_RECORDS).writeLongLE(0);
    }

    /** The driver masks its index with this number. */
    @Override
    public int announcedEntries(int capacity) {
        return capacity - 1;
    }

    @Override
    public int spareReceiveSges() {
        return 1;
    }

    @Override
    public Map<Integer, Integer> doorbells() {
        return Map.of(Doorbell.OFFSET, Long.BYTES);
    }

    @Override
    public long readDoorbell(ByteBuf word) {
        return word.isReadable(Long.BYTES) ? word.readLongLE() : 0;
    }

    @Override
    public Rings ringsOf(ByteBuf command, Pinnable memory, LinkLayer link) {
        return new NamedRings(command, memory);
    }

    private record NamedRings(ByteBuf command, Pinnable memory) implements Rings {
        @Override
        public CqLayout cq(int number, int entries, boolean timestamps) {
            return new CqLayout(
                    number,
                    require(new Ring(command.getLongLE(BUFFER), Sizes.powerOfTwo(entries), CqEntry.LENGTH)),
                    record(RECORD));
        }

        @Override
        public CqLayout resized(Layout.OfCq cq, int entries) {
            throw Refused.unsupported(DeviceCause.UNSUPPORTED_OPERATION, "hns cannot resize a CQ");
        }

        @Override
        public SrqLayout srq(int number, int maxWr, int maxSge) {
            long record = (command.getIntLE(SRQ_FLAGS) & USES_RECORD) == 0 ? Doorbell.NO_RECORD : record(RECORD);
            SrqLayout layout = SrqLayout.at(
                    number, command.getLongLE(BUFFER), command.getLongLE(SRQ_INDEX), record, maxWr, maxSge);
            require(layout.wqes());
            require(layout.index());
            return layout;
        }

        @Override
        public QpLayout qp(QpSpec spec) {
            if (spec.type() != QpType.QP_TYPE_RC) {
                throw Refused.unsupported(DeviceCause.UNSUPPORTED_OPERATION, "a hip08 gives programs only RC QPs");
            }
            long depth = 1L << Math.min(command.getUnsignedByte(LOG_SEND_SLOTS), Integer.SIZE);
            if (depth > HnsLimits.ATTRIBUTES.getMaxQpWr()) {
                throw Refused.invalid(
                        DeviceCause.QUEUE_TOO_LARGE,
                        "the depth of the send queue is %d, and hns allows at most %d",
                        depth,
                        HnsLimits.ATTRIBUTES.getMaxQpWr());
            }
            QpGeometry sizes = QpGeometry.ofUser(spec.cap(), (int) depth);
            long buffer = command.getLongLE(BUFFER);
            memory.require(buffer, sizes.bufferBytes());
            return QpLayout.at(
                    buffer,
                    spec,
                    sizes,
                    record(SEND_RECORD),
                    sizes.recvDepth() == 0 ? Doorbell.NO_RECORD : record(RECORD),
                    /* inlineReceives= */ false);
        }

        private Ring require(Ring ring) {
            memory.require(ring.address(), ring.end() - ring.address());
            return ring;
        }

        private long record(int field) {
            long address = command.getLongLE(field);
            memory.require(address, Integer.BYTES);
            return address;
        }
    }
}
