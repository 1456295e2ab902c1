package io.verbsim.agent.ucma;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.cm.CmId;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.cm.Service;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.HeapCost;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.QpType;
import io.verbsim.wire.mad.Rej;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One command of librdmacm. Its fields are read in turn, and those of its response written in turn. */
final class Command {
    private static final int EAGAIN = 11;
    private static final int COMM_EST = 4;
    private static final int MAX_ACK_TIMEOUT = 31;

    /** The names of the options at level RDMA_OPTION_ID. */
    private static final int TOS = 0;

    private static final int REUSEADDR = 1;
    private static final int AFONLY = 2;
    private static final int ACK_TIMEOUT = 3;

    final ByteBuf response = Unpooled.buffer();
    long responseAddress;

    /** The channel that an id has been taken from. */
    @Nullable
    Channel former;

    private final Ucma ucma;
    private final Channel channel;
    private final IntFunction<Channel> channels;
    private final ByteBuf in;

    Command(Ucma ucma, Channel channel, IntFunction<Channel> channels, ByteBuf in) {
        this.ucma = ucma;
        this.channel = channel;
        this.channels = channels;
        this.in = in;
    }

    /** Returns 0, or EAGAIN if there is no event to get, or one that a destroy is to wait for. Throws {@link Refused}. */
    int run(Verb verb) {
        switch (verb) {
            case GET_EVENT -> {
                responseAddress = in.readLongLE();
                channel.take().ifPresent(this::deliver);
                return response.isReadable() ? 0 : EAGAIN;
            }
            case CREATE_ID -> create();
            case DESTROY_ID -> {
                Id id = respondingId();
                if (in.readIntLE() != 0 && !id.unread.isEmpty()) {
                    return EAGAIN;
                }
                id.destroy();
                response.writeIntLE(id.eventsRead);
            }
            case BIND_IP -> {
                Address address = Address.readGiven(in.skipBytes(Long.BYTES));
                id().endpoints.bind(address);
            }
            case RESOLVE_IP -> {
                Address from = Address.read(in);
                Address to = Address.readGiven(in);
                Id id = id();
                // This is the one step that can be repeated without end, each time with an event.
                Checks.atMost("the number of the id's unread events", id.unread.size(), CmNode.MAX_BACKLOG);
                id.endpoints.resolve(from, to, TimeUnit.MILLISECONDS.toNanos(in.readUnsignedIntLE()));
            }
            case RESOLVE_ROUTE -> {
                Id id = id();
                Checks.inRange("timeout_ms", in.readIntLE(), 1, Integer.MAX_VALUE);
                id.endpoints.resolveRoute();
            }
            case QUERY_ROUTE -> {
                Id id = respondingId();
                id.endpoints.query(response, id.trafficClass);
            }
            case LISTEN -> {
                Id id = id();
                int backlog = in.readIntLE();
                id.endpoints.listen(backlog <= 0 ? CmNode.MAX_BACKLOG : Math.min(backlog, CmNode.MAX_BACKLOG));
            }
            case CONNECT -> {
                ConnParam given = ConnParam.read(in);
                id().connect(given);
            }
            case ACCEPT -> accept();
            case REJECT -> reject();
            case DISCONNECT -> id().disconnect();
            case INIT_QP_ATTR -> response.writeBytes(respondingId().qpAttributes(in.readIntLE()));
            case SET_OPTION -> setOption();
            case NOTIFY -> {
                Id id = id();
                Checks.inRange("the event", in.readIntLE(), COMM_EST, COMM_EST);
                id.notifyFirstPacket();
            }
            case JOIN_IP_MCAST -> {
                responseAddress = in.readLongLE();
                long uid = in.readLongLE();
                Address address = Address.readGiven(in);
                response.writeIntLE(id().join(address, uid).handle);
            }
            case LEAVE_MCAST -> leave();
            case MIGRATE_ID -> {
                responseAddress = in.readLongLE();
                int handle = in.readIntLE();
                former = channels.apply(in.readIntLE());
                Id id = former.id(handle);
                id.moveTo(channel);
                response.writeIntLE(id.eventsRead);
            }
        }
        return 0;
    }

    private void deliver(Event event) {
        event.owner.eventsRead++;
        if (event.group != null) {
            event.group.eventsRead++;
        }
        if (event.request != null) {
            event.request.onRead();
        }
        response.writeBytes(event.bytes);
    }

    private void create() {
        long uid = in.readLongLE();
        responseAddress = in.readLongLE();
        int space = in.readUnsignedShortLE();
        int type = switch (space) {
            case Service.TCP -> QpType.QP_TYPE_RC_VALUE;
            case Service.UDP, Service.IPOIB -> QpType.QP_TYPE_UD_VALUE;
            case Service.IB -> in.readUnsignedByte();
            default -> throw Refused.invalid(VerbsCause.BAD_VALUE, "0x%x is not a port space", space);
        };
        if (type != QpType.QP_TYPE_RC_VALUE && type != QpType.QP_TYPE_UD_VALUE) {
            throw Refused.unsupported(VerbsCause.NOT_SUPPORTED, "the connection manager serves only RC and UD QPs");
        }
        CmId connection = new CmId(ucma.cm);
        try {
            channel.heap.take(HeapCost.CM_ID, "rdma_cm_id");
        } catch (Refused full) {
            connection.destroy();
            throw full;
        }
        Id id = new Id(ucma, channel, new Service(space, 0, type == QpType.QP_TYPE_UD_VALUE), connection);
        id.uid = uid;
        response.writeIntLE(id.handle);
    }

    private void accept() {
        long uid = in.readLongLE();
        ConnParam given = ConnParam.read(in);
        if (given.valid()) {
            id().accept(given, uid);
        } else {
            id().establish();
        }
    }

    private void reject() {
        Id id = id();
        int length = in.readUnsignedByte();
        int reason = in.readUnsignedByte();
        if (reason != 0 && reason != Rej.CONSUMER && reason != Rej.VENDOR_OPTION_NOT_SUPPORTED) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "an application cannot give %d as its reason", reason);
        }
        id.reject(
                reason == 0 ? Rej.CONSUMER : reason,
                ByteString.copyFrom(in.skipBytes(Short.BYTES).readSlice(length).nioBuffer()));
    }

    /** The value follows the command, in place of being pointed to. */
    private void setOption() {
        in.skipBytes(Long.BYTES);
        Id id = id();
        int level = in.readIntLE();
        int name = in.readIntLE();
        if (level != 0 || name < TOS || name > ACK_TIMEOUT) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_ENOSYS,
                    Reason.of(VerbsCause.NOT_SUPPORTED, "there is no option %d at level %d", name, level));
        }
        int length = name == REUSEADDR || name == AFONLY ? Integer.BYTES : Byte.BYTES;
        Checks.inRange("optlen", in.readIntLE(), length, length);
        Checks.inRange("the length of the value", in.readableBytes(), length, length);
        switch (name) {
            case TOS -> id.trafficClass = in.readUnsignedByte();
            case REUSEADDR -> id.endpoints.share(in.readInt() != 0);
            case AFONLY -> id.endpoints.ownFamilyOnly(in.readInt() != 0);
            default -> {
                if (id.kind.datagram()) {
                    throw Refused.invalid(VerbsCause.BAD_VALUE, "a UD QP has no ACK timeout");
                }
                id.ackTimeout =
                        OptionalInt.of(Checks.atMost("the ACK timeout", in.readUnsignedByte(), MAX_ACK_TIMEOUT));
            }
        }
    }

    private void leave() {
        responseAddress = in.readLongLE();
        Group group = channel.groups.get(in.readIntLE());
        if (group == null) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_ENOENT,
                    new Reason(VerbsCause.NO_SUCH_OBJECT, "no id of the event channel is in that group"));
        }
        group.id.leave(group);
        response.writeIntLE(group.eventsRead);
    }

    private Id respondingId() {
        responseAddress = in.readLongLE();
        return id();
    }

    private Id id() {
        return channel.id(in.readIntLE());
    }
}
