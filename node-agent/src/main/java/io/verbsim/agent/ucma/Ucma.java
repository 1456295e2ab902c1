package io.verbsim.agent.ucma;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.runtime.local.Protocol;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.IncidentRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The event channels of a node's programs. A channel is a connection of its own, and a program sends the commands for
 * all its channels over one more.
 */
public final class Ucma {
    private static final int MAX_WAITS = 20;
    private static final int HEADER = 8;
    private static final int OUT_LENGTH = 6;

    /** A program names a channel by the inode of its socket. */
    private record Key(int pid, int inode) {}

    final Node node;
    final CmNode cm;
    final Scheduler scheduler;

    private final Map<Key, Channel> channels = new HashMap<>();
    private int lastGroup;

    public Ucma(Node node, CmNode cm, Scheduler scheduler) {
        this.node = node;
        this.cm = cm;
        this.scheduler = scheduler;
    }

    public LocalPeer.Receiver openChannel(LocalPeer peer, int inode) {
        Key key = new Key(peer.pid(), inode);
        Channel channel = new Channel(peer, node.newHeapShare(), node.incidents(), () -> channels.remove(key));
        channels.put(key, channel);
        return channel;
    }

    /** Takes and gives the messages that {@link Protocol#CM_COMMAND} describes. */
    public LocalMessage run(LocalPeer peer, LocalMessage message) {
        int pid = peer.pid();
        ByteBuf bytes = message.body();
        Optional<Verb> known = bytes.isReadable(HEADER) ? Verb.of(bytes.getIntLE(0)) : Optional.empty();
        if (known.isEmpty() || !bytes.isReadable(HEADER + known.get().length)) {
            // librdmacm begins by trying to bind to an AF_IB address. Once that has failed, it keeps to IP.
            return new LocalMessage(Protocol.DONE, ErrorNumber.ERROR_NUMBER_EINVAL_VALUE);
        }
        Verb verb = known.get();
        int room = bytes.getUnsignedShortLE(OUT_LENGTH);
        try {
            Channel channel = channel(pid, message.value());
            Command command = new Command(this, channel, inode -> channel(pid, inode), bytes.skipBytes(HEADER));
            int errno = command.run(verb);
            ByteBuf answer = Unpooled.buffer()
                    .writeBoolean(channel.settle())
                    .writeBoolean(command.former != null && command.former.settle())
                    .writeLongLE(command.responseAddress)
                    .writeBytes(command.response, Math.min(room, command.response.readableBytes()));
            return new LocalMessage(Protocol.DONE, errno, answer);
        } catch (Refused refused) {
            node.incidents().record(peer.caller().sign(refused.toIncident()).setOperation(verb.call));
            return new LocalMessage(Protocol.DONE, refused.refusal().getErrorNumberValue());
        }
    }

    public Set<Long> listeningProcesses() {
        return channels.entrySet().stream()
                .filter(open -> !open.getValue().groups.isEmpty()
                        || open.getValue().ids.values().stream().anyMatch(id -> id.endpoints.listens()))
                .map(open -> (long) open.getKey().pid)
                .collect(Collectors.toSet());
    }

    /** The handshakes that have been waiting for a while. */
    public List<IncidentRecord> waits() {
        return channels.values().stream()
                .flatMap(channel -> channel.ids.values().stream())
                .flatMap(id -> id.waiting().stream())
                .limit(MAX_WAITS)
                .toList();
    }

    int nextGroup() {
        lastGroup = lastGroup % Integer.MAX_VALUE + 1;
        return lastGroup;
    }

    private Channel channel(int pid, int inode) {
        Channel channel = channels.get(new Key(pid, inode));
        if (channel == null) {
            throw Refused.withErrno(
                    Protocol.EACCES,
                    Reason.of(
                            VerbsCause.NO_SUCH_OBJECT,
                            "process %d did not open this event channel, and a child of fork cannot use its parent's",
                            pid));
        }
        return channel;
    }
}
