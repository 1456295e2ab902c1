package io.verbsim.agent.device.mlx4.adapter;

import com.google.errorprone.annotations.FormatMethod;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.device.mlx4.format.AtomicSegment;
import io.verbsim.agent.device.mlx4.format.BindSegment;
import io.verbsim.agent.device.mlx4.format.ControlSegment;
import io.verbsim.agent.device.mlx4.format.DataSegment;
import io.verbsim.agent.device.mlx4.format.DatagramSegment;
import io.verbsim.agent.device.mlx4.format.FastRegisterSegment;
import io.verbsim.agent.device.mlx4.format.LocalInvalidateSegment;
import io.verbsim.agent.device.mlx4.format.Mlx4Limits;
import io.verbsim.agent.device.mlx4.format.PageList;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.device.mlx4.format.RemoteAddressSegment;
import io.verbsim.agent.device.mlx4.format.SqGeometry;
import io.verbsim.agent.device.mlx4.format.WqeFormat;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Header;
import org.jspecify.annotations.Nullable;

/** Decodes send WQEs. It works on a private copy, so a driver cannot change a WQE between a check and its use. */
public final class WqeReader {
    private final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[Mlx4Limits.MAX_WQE_BYTES]);
    private final PageList pageList = new PageList();
    private final ControlSegment control = new ControlSegment();
    private final RemoteAddressSegment remoteAddress = new RemoteAddressSegment();
    private final AtomicSegment atomic = new AtomicSegment();
    private final DatagramSegment datagram = new DatagramSegment();
    private final FastRegisterSegment fastRegister = new FastRegisterSegment();
    private final LocalInvalidateSegment localInvalidate = new LocalInvalidateSegment();
    private final BindSegment bind = new BindSegment();
    private final DataSegment data = new DataSegment();

    private int firstWord;
    private int slots;

    /** The most bytes that a WQE may have where this one lies. */
    private int room;

    /** Copies the WQE at an index, or returns false if the driver has not handed one over, or the ring is gone. */
    boolean fetch(AddressSpace rings, QpLayout layout, int index) {
        Ring ring = layout.send();
        long address = ring.addressOf(index);
        try {
            rings.prefetch(address, ring.end() - address);
            firstWord = rings.readInt(address);
            if (!ControlSegment.isHandedOver(firstWord, ring, index)) {
                return false;
            }
            rings.read(address, bytes, 0, SqGeometry.CHUNK);
            int size = at(control, 0).size();
            if (firstWord == 0 && size == 0) {
                // The real drivers leave the ring zeroed until the QP moves to INIT.
                return false;
            }
            room = Math.min(layout.sq().maxWqeBytes(), ring.slotsToEnd(index) * ring.stride());
            slots = hasPossibleSize() ? Sizes.units(size, ring.stride()) : 1;
            if (size > SqGeometry.CHUNK && hasPossibleSize()) {
                rings.read(address + SqGeometry.CHUNK, bytes, SqGeometry.CHUNK, size - SqGeometry.CHUNK);
            }
            return true;
        } catch (MemoryFault fault) {
            return false;
        }
    }

    /** How many slots the fetched WQE takes. */
    int slots() {
        return slots;
    }

    /** A NOP that is not marked as padding stands where a request was meant, so it must complete in error. */
    boolean isPadding() {
        int meaning = firstWord & (ControlSegment.NO_ERROR_COMPLETION | ControlSegment.OPCODE_MASK);
        return meaning == (ControlSegment.NO_ERROR_COMPLETION | WqeOpcode.NOP) && hasPossibleSize();
    }

    /** Decodes the fetched WQE. One with a defect has no data. */
    void decode(AddressSpace rings, QpLayout layout, int index, SendWqe wqe) {
        int code = firstWord & ControlSegment.OPCODE_MASK;
        WqeOpcode opcode = WqeOpcode.ofCode(code);
        boolean prebuilt = layout.format() == WqeFormat.MLX;
        int flags = prebuilt ? 0 : control.flags();
        wqe.opcode = opcode == null ? WrOpcode.WR_OPCODE_SEND : opcode.operation();
        wqe.prebuilt = prebuilt;
        wqe.signaled = control.signaled();
        wqe.solicited = (flags & ControlSegment.SOLICITED) != 0;
        wqe.strongOrder = (flags & ControlSegment.STRONG_ORDER) != 0;
        wqe.fence = control.fence();
        wqe.immediate = control.immediate();
        wqe.invalidateKey = control.immediate();
        wqe.data.clear();
        if (opcode == null) {
            wqe.defect = malformed("the WQE has opcode 0x%02x, which is no operation of mlx4", code);
        } else if (!hasPossibleSize()) {
            wqe.defect = malformed("the WQE claims %d bytes, where it may have from 16 to %d", control.size(), room);
        } else {
            long address = layout.send().addressOf(index);
            wqe.defect = switch (layout.format()) {
                case CONNECTED -> decodeConnected(rings, opcode, address, wqe);
                case DATAGRAM -> decodeDatagram(layout, opcode, address, wqe);
                case MLX -> decodeMlx(opcode, address, wqe);
            };
        }
        if (wqe.defect != null) {
            wqe.data.clear();
        }
    }

    private @Nullable Reason decodeConnected(AddressSpace rings, WqeOpcode opcode, long address, SendWqe wqe) {
        if (control.size() < opcode.dataOffset()) {
            return truncated(opcode, opcode.dataOffset());
        }
        switch (opcode.shape()) {
            case SEND -> {}
            case RDMA, ATOMIC, MASKED_ATOMIC -> decodeRemote(opcode, wqe);
            case LOCAL_INVALIDATE ->
                wqe.invalidateKey = at(localInvalidate, ControlSegment.LENGTH).key();
            case BIND -> at(bind, ControlSegment.LENGTH).read(wqe.mapping);
            case FAST_REGISTER -> {
                at(fastRegister, ControlSegment.LENGTH).read(wqe.mapping);
                pageList.read(rings, fastRegister.pageList(), wqe.mapping);
            }
        }
        if (opcode.isKeyOperation()) {
            return null;
        }
        Reason defect = decodeData(opcode, address, opcode.dataOffset(), control.size(), wqe.data);
        if (defect == null && opcode == WqeOpcode.RDMA_READ && wqe.data.count() > Mlx4Limits.MAX_SGE_READ) {
            return Reason.of(
                    DeviceCause.TOO_MANY_SGES,
                    "the RDMA_READ has %d SGEs, and max_sge_rd is %d",
                    wqe.data.count(),
                    Mlx4Limits.MAX_SGE_READ);
        }
        return defect;
    }

    private void decodeRemote(WqeOpcode opcode, SendWqe wqe) {
        wqe.remoteAddress = at(remoteAddress, ControlSegment.LENGTH).address();
        wqe.rkey = remoteAddress.rkey();
        if (opcode.isAtomic()) {
            boolean masks = opcode.shape() == WqeOpcode.Shape.MASKED_ATOMIC;
            wqe.swapOrAdd = at(atomic, ControlSegment.LENGTH + RemoteAddressSegment.LENGTH)
                    .swapOrAdd();
            wqe.compare = atomic.compare();
            wqe.swapMask = masks ? atomic.swapMask() : 0;
            wqe.compareMask = masks ? atomic.compareMask() : 0;
        }
    }

    private @Nullable Reason decodeDatagram(QpLayout layout, WqeOpcode opcode, long address, SendWqe wqe) {
        int start = ControlSegment.LENGTH + DatagramSegment.LENGTH;
        if (control.size() < start) {
            return truncated(opcode, start);
        }
        at(datagram, ControlSegment.LENGTH).read(layout.link(), wqe.destination);
        wqe.remoteQp = datagram.remoteQp();
        wqe.qkey = datagram.qkey();
        if (!opcode.fitsDatagram()) {
            return notDatagram(opcode);
        }
        if (datagram.pd() != (layout.pd() & DatagramSegment.PD_MASK)) {
            return Reason.of(
                    DeviceCause.FOREIGN_ADDRESS_HANDLE,
                    "the address handle belongs to PD %d, and the QP to PD %d",
                    datagram.pd(),
                    layout.pd());
        }
        return decodeData(opcode, address, start, control.size(), wqe.data);
    }

    private @Nullable Reason decodeMlx(WqeOpcode opcode, long address, SendWqe wqe) {
        if (!opcode.fitsDatagram()) {
            return notDatagram(opcode);
        }
        int icrcSlot = control.size() - DataSegment.LENGTH;
        if (icrcSlot <= ControlSegment.LENGTH || !at(data, icrcSlot).isIcrcSlot()) {
            return malformed("the MLX WQE of %d bytes is not a packet and then a slot for its ICRC", control.size());
        }
        return decodeData(opcode, address, ControlSegment.LENGTH, icrcSlot, wqe.data);
    }

    private @Nullable Reason decodeData(WqeOpcode opcode, long address, int start, int end, SgeList into) {
        for (int at = start; at < end; ) {
            if (!at(data, at).isInline()) {
                into.add(data.address(), data.length(), data.lkey());
                at += DataSegment.LENGTH;
                continue;
            }
            int length = data.inlineLength();
            int first = at + DataSegment.INLINE_HEADER;
            int fits = Math.min(end, Sizes.align(first, SqGeometry.CHUNK)) - first;
            if (length > fits) {
                return malformed(
                        "the inline segment at byte %d of the WQE claims %d bytes, and %d fit", at, length, fits);
            }
            if (opcode.scatters()) {
                return length == 0
                        ? malformed(
                                "%s has an SGE of no bytes, which the driver writes as inline data; give it no SGE",
                                opcode.operationName())
                        : malformed("%s cannot be inline, because its SGEs take the response", opcode.operationName());
            }
            into.addInline(address + first, length);
            at = Sizes.align(first + length, DataSegment.LENGTH);
        }
        return null;
    }

    private boolean hasPossibleSize() {
        return control.size() >= ControlSegment.LENGTH && control.size() <= room;
    }

    private <S extends Header> S at(S segment, int offset) {
        segment.wrap(bytes, offset);
        return segment;
    }

    private Reason truncated(WqeOpcode opcode, int needed) {
        return malformed("the WQE has %d bytes, and its %s needs %d", control.size(), opcode.operationName(), needed);
    }

    private static Reason notDatagram(WqeOpcode opcode) {
        return Reason.of(DeviceCause.UNSUPPORTED_OPERATION, "a UD QP cannot carry out %s", opcode.operationName());
    }

    @FormatMethod
    private static Reason malformed(String format, Object... values) {
        return Reason.of(DeviceCause.MALFORMED_WQE, format, values);
    }
}
