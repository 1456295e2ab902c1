package io.verbsim.agent.device.adapter;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.wire.LinkLayer;
import java.util.Map;

/**
 * What a device's kernel driver says to its user driver, for a program that brings the latter. Each command and each
 * response ends in a part of the device's own, which is little-endian.
 */
public interface UserAbi {
    int version();

    /** The PCI identity by which libibverbs picks the driver. */
    String modalias();

    int pciVendor();

    /** The bits of a completion's timestamp, which counts nanoseconds. Zero if it has none. */
    long timestampMask();

    void writeContext(ByteBuf response);

    /** This and the next three end the response that announces a new object. */
    void writePd(ByteBuf response, int number);

    void writeCq(ByteBuf response, int number);

    void writeSrq(ByteBuf response, int number);

    default void writeQp(ByteBuf response) {}

    /** The size that the driver is told for a CQ. */
    default int announcedEntries(int capacity) {
        return capacity;
    }

    /** How many SGEs the driver adds to those of a receive, before it rounds their number up to a power of two. */
    default int spareReceiveSges() {
        return 0;
    }

    /** The length in bytes of each doorbell, by its offset in the doorbell page. */
    Map<Integer, Integer> doorbells();

    /** The value of a doorbell, from the bytes that the driver stored. Zero if they are too few. */
    long readDoorbell(ByteBuf word);

    /** Reads where the rings lie from the device's part of a command that creates a queue. */
    Rings ringsOf(ByteBuf command, Pinnable memory, LinkLayer link);

    /** Each method throws {@link MemoryFault} unless the program has mapped the rings. */
    interface Rings {
        Layout.OfCq cq(int number, int entries, boolean timestamps);

        /** The same CQ on the new ring that the command names. */
        Layout.OfCq resized(Layout.OfCq cq, int entries);

        Layout.OfSrq srq(int number, int maxWr, int maxSge);

        Layout.OfQp qp(QpSpec spec);
    }
}
