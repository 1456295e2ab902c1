package io.verbsim.agent.ucma;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/** An event that waits to be read, as an rdma_ucm_event_resp. */
final class Event {
    /** In the order of {@code rdma_cm_event_type}. */
    enum Type {
        ADDR_RESOLVED,
        ADDR_ERROR,
        ROUTE_RESOLVED,
        ROUTE_ERROR,
        CONNECT_REQUEST,
        CONNECT_RESPONSE,
        CONNECT_ERROR,
        UNREACHABLE,
        REJECTED,
        ESTABLISHED,
        DISCONNECTED,
        DEVICE_REMOVAL,
        MULTICAST_JOIN,
        MULTICAST_ERROR,
        ADDR_CHANGE,
        TIMEWAIT_EXIT
    }

    private static final int LENGTH = 336;

    /** The id that it counts for, which for a request is the listener. */
    final Id owner;

    final ByteBuf bytes = Unpooled.buffer(LENGTH);

    /** The new id of a CONNECT_REQUEST. */
    @Nullable
    Id request;

    @Nullable
    Group group;

    @SuppressWarnings("EnumOrdinal")
    Event(Id owner, long uid, int handle, Type type, int status, ByteBuf parameters) {
        this.owner = owner;
        bytes.writeLongLE(uid)
                .writeIntLE(handle)
                .writeIntLE(type.ordinal())
                .writeIntLE(status)
                .writeBytes(parameters);
        bytes.writeZero(LENGTH - bytes.writerIndex());
    }
}
