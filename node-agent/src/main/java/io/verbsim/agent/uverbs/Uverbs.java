package io.verbsim.agent.uverbs;

import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.verbs.Node;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.local.Protocol;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.ErrorNumber;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The device file of a node, as programs open it, and its sysfs tree. */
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
    private @Nullable StoreQueue stores;
    private int nextTicket;

    public Uverbs(Node node, UserAbi abi, Scheduler scheduler, IncidentSink incidents) {
        this.node = node;
        this.abi = abi;
        this.sysfs = new Sysfs(node, abi);
        this.scheduler = scheduler;
        this.incidents = incidents;
    }

    /** A node that runs no program has none. */
    StoreQueue stores() {
        if (stores == null) {
            stores = new StoreQueue(scheduler);
            node.port().beforeSending(stores::flush);
        }
        return stores;
    }

    /** A path and a value a line. The value is left out if it changes. */
    public String listSysfs() {
        return sysfs.list();
    }

    public String readSysfs(String path) {
        return sysfs.read(path);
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

    static void close(ProcessMemory memory) {
        try {
            memory.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Refused notServed(String why) {
        return Refused.withErrno(Protocol.EACCES, new Reason(UverbsCause.PROGRAM_NOT_SERVED, why));
    }

    public LocalPeer.Receiver open(LocalPeer peer, LocalMessage message) {
        if (message.kind() != Protocol.OPEN || message.body().readableBytes() != Long.BYTES) {
            throw Refused.invalid(UverbsCause.MALFORMED_COMMAND, "the library is not of this agent's version");
        }
        ProcessMemory memory;
        try {
            memory = peer.openMemory(message.body().getLongLE(0) + NoteQueue.GUARD);
        } catch (IOException e) {
            throw notServed("the agent may not open the memory of process " + peer.pid()
                    + ": the process is not dumpable, or kernel.yama.ptrace_scope is above 1");
        }
        try {
            return new Program(this, peer, memory, memory.mapFile(message.value(), NoteQueue.LENGTH));
        } catch (IOException e) {
            close(memory);
            throw notServed("the agent cannot map the memory that process " + peer.pid() + " shares with it: "
                    + e.getMessage());
        } catch (Refused e) {
            close(memory);
            throw e;
        }
    }

    public LocalPeer.Receiver join(LocalPeer peer, int ticket) {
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
