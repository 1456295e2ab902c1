package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.incident.Refused;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** One command of libibverbs, whose fields are read in turn, and its response, whose fields are written in turn. */
final class Command {
    static final int EXTENDED = 1 << 31;

    private static final int HEADER = 8;
    private static final int EXTENDED_HEADER = 24;
    private static final int OUT_WORDS = 6;
    private static final int DRIVER_OUT_WORDS = 18;

    /** As long as the device's part of any command. A driver that sends less has zeros for the rest. */
    private static final int DRIVER_PART = 64;

    final Verb verb;

    /** Starts after the address of the response. */
    final ByteBuf request;

    final ByteBuf driverPart;
    final ByteBuf response = Unpooled.buffer();

    /** The length of the response without the driver's part, if it is extended. */
    final int room;

    /** The QP that the command is about, once that is known. */
    OptionalInt qp = OptionalInt.empty();

    private final int wholeRoom;

    Command(ByteBuf bytes) {
        if (bytes.readableBytes() < HEADER) {
            throw Refused.invalid(
                    UverbsCause.MALFORMED_COMMAND, "a command cannot have %d bytes", bytes.readableBytes());
        }
        boolean extended = (bytes.getIntLE(0) & EXTENDED) != 0;
        verb = Verb.of(bytes.getIntLE(0));
        int start = extended ? EXTENDED_HEADER : HEADER;
        int end = start + verb.requestLength;
        room = bytes.getUnsignedShortLE(OUT_WORDS) * (extended ? Long.BYTES : Integer.BYTES);
        if (bytes.readableBytes() < end || room < verb.responseLength) {
            throw Refused.invalid(
                    UverbsCause.MALFORMED_COMMAND,
                    "%s needs %d bytes and room for %d, but has %d and room for %d",
                    verb,
                    end,
                    verb.responseLength,
                    bytes.readableBytes(),
                    room);
        }
        wholeRoom = room + (extended ? bytes.getUnsignedShortLE(DRIVER_OUT_WORDS) * Long.BYTES : 0);
        request = Unpooled.copiedBuffer(bytes.slice(start, verb.requestLength))
                .skipBytes(extended || verb.responseLength == 0 ? 0 : Long.BYTES);
        driverPart = Unpooled.wrappedBuffer(new byte[DRIVER_PART])
                .setBytes(0, bytes, end, Math.min(DRIVER_PART, bytes.readableBytes() - end));
    }

    int nextQp() {
        qp = OptionalInt.of(request.readIntLE());
        return qp.getAsInt();
    }

    /** Adds 32-bit fields to the response. */
    Command add(int... fields) {
        IntStream.of(fields).forEach(response::writeIntLE);
        return this;
    }

    /** Ends an extended response with its mask and its length, and pads it to where the driver's part begins. */
    void endExtended() {
        add(0, verb.responseLength).response.writeZero(room - verb.responseLength);
    }

    /** As much of the response as the program has room for. */
    ByteBuf fitted() {
        return response.slice(0, Math.min(response.readableBytes(), wholeRoom));
    }
}
