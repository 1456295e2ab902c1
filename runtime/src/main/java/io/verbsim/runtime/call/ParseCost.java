package io.verbsim.runtime.call;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.WireFormat;
import io.verbsim.runtime.incident.Refused;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that a Protobuf message takes once it is parsed. Two bytes on the wire can stand for an object of
 * hundreds, so the length of a request does not bound that.
 */
public final class ParseCost {
    private static final long MAX_BYTES = 32 << 20;

    /** No byte on the wire stands for more than this many on the heap. */
    private static final int MOST_PER_BYTE = 256;

    private static final int OBJECT_BYTES = 32;
    private static final int UNKNOWN_FIELD_BYTES = 256;

    /** Protobuf's own limit. */
    private static final int MAX_DEPTH = 100;

    private ParseCost() {}

    /** Whether a request of this length could pass the limit. */
    public static boolean needsCheck(int length) {
        return length > MAX_BYTES / MOST_PER_BYTE;
    }

    /** Throws {@link Refused} if the request would cost too much. */
    public static void check(Descriptor type, byte[] request) throws IOException {
        if (needsCheck(request.length) && walk(type, CodedInputStream.newInstance(request), 0) > MAX_BYTES) {
            throw Refused.noMemory(
                    CallCause.REQUEST_TOO_COMPLEX,
                    "the request of %d bytes has so many parts that it would take over %d MiB to parse; split it",
                    request.length,
                    MAX_BYTES >> 20);
        }
    }

    public static long of(Message message) {
        try {
            return walk(message.getDescriptorForType(), message.toByteString().newCodedInput(), 0);
        } catch (IOException e) {
            throw new IllegalStateException("a message did not read as it was written", e);
        }
    }

    private static long walk(@Nullable Descriptor type, CodedInputStream in, int depth) throws IOException {
        if (depth > MAX_DEPTH) {
            throw new InvalidProtocolBufferException("the message is nested too deeply");
        }
        long bytes = type == null
                ? 0
                : OBJECT_BYTES + (long) Long.BYTES * type.getFields().size();
        for (int tag = in.readTag(); tag != 0 && bytes <= MAX_BYTES; tag = in.readTag()) {
            FieldDescriptor field = type == null ? null : type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
            int wireType = WireFormat.getTagWireType(tag);
            if (wireType == WireFormat.WIRETYPE_END_GROUP) {
                break;
            } else if (wireType == WireFormat.WIRETYPE_START_GROUP) {
                bytes += UNKNOWN_FIELD_BYTES + walk(null, in, depth + 1);
            } else if (field != null && wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
                bytes += delimited(field, in, depth);
            } else {
                int start = in.getTotalBytesRead();
                in.skipField(tag);
                if (field == null || wireType != field.getLiteType().getWireType()) {
                    bytes += UNKNOWN_FIELD_BYTES + in.getTotalBytesRead() - start;
                } else if (field.isRepeated()) {
                    bytes += Long.BYTES;
                }
            }
        }
        return bytes;
    }

    private static long delimited(FieldDescriptor field, CodedInputStream in, int depth) throws IOException {
        int length = in.readRawVarint32();
        if (field.getJavaType() != FieldDescriptor.JavaType.MESSAGE) {
            in.skipRawBytes(length);
            return 2 * OBJECT_BYTES + (long) length * (field.isPackable() ? Long.BYTES : 1);
        }
        int outer = in.pushLimit(length);
        long bytes = walk(field.getMessageType(), in, depth + 1);
        in.skipRawBytes(in.getBytesUntilLimit());
        in.popLimit(outer);
        return bytes;
    }
}
