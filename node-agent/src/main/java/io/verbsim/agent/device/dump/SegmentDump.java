package io.verbsim.agent.device.dump;

import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.v1.RingField;
import io.verbsim.v1.RingSegment;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Mac;
import java.util.HexFormat;

/** The fields of one segment. Counts are spelt in decimal, and keys, addresses and operands in hex. */
public final class SegmentDump {
    private static final String FLAGS = "flags";

    private final RingSegment.Builder record;

    SegmentDump(RingSegment.Builder record) {
        this.record = record;
    }

    public SegmentDump text(String name, String value) {
        record.addFieldsBuilder().setName(name).setValue(value);
        return this;
    }

    public SegmentDump number(String name, int value) {
        return text(name, Integer.toUnsignedString(value));
    }

    public SegmentDump number(String name, long value) {
        return text(name, Long.toUnsignedString(value));
    }

    public SegmentDump bit(String name, boolean value) {
        return number(name, value ? 1 : 0);
    }

    public SegmentDump hex(String name, int value) {
        return hex(name, Integer.toUnsignedLong(value));
    }

    public SegmentDump hex(String name, long value) {
        return text(name, "0x" + Long.toHexString(value));
    }

    /** A code of one byte with its meaning, such as {@code RDMA_WRITE(0x08)}. */
    public SegmentDump code(String name, String meaning, int code) {
        return text(name, meaning + "(0x" + HexFormat.of().toHexDigits((byte) code) + ")");
    }

    /** Adds to the field of flags, which is there only if one is set. */
    public SegmentDump flag(String flag, boolean set) {
        return flag(FLAGS, flag, set);
    }

    public SegmentDump flag(String name, String flag, boolean set) {
        if (!set) {
            return this;
        }
        for (RingField.Builder field : record.getFieldsBuilderList()) {
            if (field.getName().equals(name)) {
                field.setValue(field.getValue() + "|" + flag);
                return this;
            }
        }
        return text(name, flag);
    }

    public SegmentDump sge(int length, int lkey, long address) {
        return number("length", length).hex("lkey", lkey).hex("addr", address);
    }

    /** A window's range and rights. */
    public SegmentDump bind(Mapping mapping) {
        return hex("rkey", mapping.key).hex("mr_key", mapping.regionKey).range("addr", mapping);
    }

    /** All of a fast-register but its pages. */
    public SegmentDump fastRegister(Mapping mapping) {
        return hex("key", mapping.key).number("page_shift", mapping.pageShift).range("iova", mapping);
    }

    /** The parts of a destination that are in use. */
    public SegmentDump destination(AddressVector to) {
        if (to.lid != 0) {
            number("dlid", to.lid);
        }
        if (to.global) {
            text("dgid", to.gid().toString())
                    .number("sgid_index", to.sourceGidIndex)
                    .number("hop_limit", to.hopLimit)
                    .number("tclass", to.trafficClass)
                    .hex("flow_label", to.flowLabel);
        }
        if (to.mac != 0) {
            text("dmac", Mac.format(to.mac));
        }
        if (to.vlan != 0) {
            number("vlan", to.vlan);
        }
        if (to.udpSourcePort != 0) {
            number("udp_sport", to.udpSourcePort);
        }
        return number("sl", to.serviceLevel);
    }

    private SegmentDump range(String start, Mapping mapping) {
        hex(start, mapping.address).number("length", mapping.length);
        for (int right = 1; right <= Access.ALL; right <<= 1) {
            flag("access", Access.name(right), (mapping.access & right) != 0);
        }
        return this;
    }
}
