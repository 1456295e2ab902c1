package io.verbsim.agent.uverbs;

import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.verbs.Node;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Refusal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Admits the processes that connect to a node's local socket, and finds out what each connection is for. */
public final class Uverbs {
    /** A connection that a program has been asked to make. */
    static final class Invitation {
        final int ticket;
        final int eventLength;
        final HeapShare heap;

        @Nullable
        EventChannel channel;

        private Invitation(int ticket, int eventLength, HeapShare heap) {
            this.heap = heap;
            this.ticket = ticket;
            this.eventLength = eventLength;
        }
    }

    final Node node;
    final UserAbi abi;
    final Scheduler scheduler;
    final IncidentSink incidents;

    private final Map<LocalPeer, Invitation> invitations = new HashMap<>();
    private final Sysfs sysfs;
    private int nextTicket;

    public Uverbs(Node node, UserAbi abi, Scheduler scheduler, IncidentSink incidents) {
        this.node = node;
        this.abi = abi;
        this.sysfs = new Sysfs(node, abi);
        this.scheduler = scheduler;
        this.incidents = incidents;
    }

    public LocalPeer.Receiver accept(LocalPeer peer) {
        Connection connection = new Connection(peer);
        if (!peer.isSameUser()) {
            connection.turnAway(
                    Protocol.GREETING, notServed("the agent runs as another user, and serves only its own"));
        } else if (peer.pid() == 0) {
            connection.turnAway(
                    Protocol.GREETING, notServed("the agent is in another PID namespace, and cannot see this process"));
        } else {
            peer.send(Protocol.text(Protocol.GREETING, 0, sysfs.list()));
        }
        return connection;
    }

    Invitation invite(LocalPeer program, int eventLength, HeapShare heap) {
        Invitation invitation = new Invitation(nextTicket++, eventLength, heap);
        invitations.put(program, invitation);
        return invitation;
    }

    void forgetInvitation(LocalPeer program) {
        invitations.remove(program);
    }

    static Refused refusal(MemoryFault fault) {
        boolean unmapped = fault.reason().cause() instanceof UverbsCause;
        return Refused.of(unmapped ? ErrorNumber.ERROR_NUMBER_EFAULT : ErrorNumber.ERROR_NUMBER_EINVAL, fault.reason());
    }

    static IncidentRecord.Builder incident(Refused refused) {
        return IncidentRecord.newBuilder()
                .setKind(IncidentKind.INCIDENT_KIND_REFUSAL)
                .setCode(refused.refusal().getCode())
                .setSentence(refused.refusal().getSentence());
    }

    static void close(ProcessMemory memory) {
        try {
            memory.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Refused notServed(String why) {
        return new Refused(Refusal.newBuilder()
                .setErrorNumberValue(Protocol.EACCES)
                .setCode(UverbsCause.PROGRAM_NOT_SERVED.name())
                .setSentence(why)
                .build());
    }

    private final class Connection implements LocalPeer.Receiver {
        private final LocalPeer peer;
        private LocalPeer.@Nullable Receiver role;
        private boolean turnedAway;

        Connection(LocalPeer peer) {
            this.peer = peer;
        }

        @Override
        public void onMessage(LocalMessage message) {
            if (role != null) {
                role.onMessage(message);
            } else if (!turnedAway) {
                try {
                    if (message.kind() == Protocol.READ_SYSFS) {
                        peer.send(Protocol.text(
                                Protocol.DONE, 0, sysfs.read(message.body().toString(StandardCharsets.UTF_8))));
                        return;
                    }
                    role = message.kind() == Protocol.JOIN ? join(message.value()) : open(message);
                    peer.send(new LocalMessage(Protocol.DONE, 0));
                } catch (Refused refused) {
                    turnAway(Protocol.DONE, refused);
                }
            }
        }

        @Override
        public void onCaughtUp() {
            if (role != null) {
                role.onCaughtUp();
            }
        }

        @Override
        public void onClosed() {
            if (role != null) {
                role.onClosed();
            }
        }

        void turnAway(int kind, Refused refused) {
            turnedAway = true;
            incidents.record(incident(refused).setOperation("OPEN_DEVICE"));
            peer.send(Protocol.text(
                    kind,
                    refused.refusal().getErrorNumberValue(),
                    refused.refusal().getSentence()));
            peer.close();
        }

        private Program open(LocalMessage message) {
            if (message.kind() != Protocol.OPEN || message.body().readableBytes() != Long.BYTES) {
                throw Refused.invalid(UverbsCause.MALFORMED_COMMAND, "the library is not of this agent's version");
            }
            ProcessMemory memory;
            try {
                memory = peer.openMemory();
            } catch (IOException e) {
                throw notServed("the agent may not open the memory of process " + peer.pid()
                        + ": the process is not dumpable, or kernel.yama.ptrace_scope is above 1");
            }
            try {
                return new Program(Uverbs.this, peer, memory, message.body().getLongLE(0));
            } catch (Refused | MemoryFault e) {
                close(memory);
                throw e instanceof MemoryFault fault ? refusal(fault) : e;
            }
        }

        private EventChannel join(int ticket) {
            Invitation invitation = invitations.entrySet().stream()
                    .filter(invited -> invited.getKey().pid() == peer.pid())
                    .map(Map.Entry::getValue)
                    .filter(open -> open.ticket == ticket && open.channel == null)
                    .findAny()
                    .orElseThrow(() -> Refused.invalid(
                            UverbsCause.MALFORMED_COMMAND, "no command of process %d awaits a descriptor", peer.pid()));
            invitation.channel = new EventChannel(peer, invitation.eventLength, invitation.heap, incidents);
            return invitation.channel;
        }
    }
}
