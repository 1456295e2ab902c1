package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.check.Checker;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.timing.Behaviour;
import io.verbsim.agent.timing.Timing;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.local.Protocol;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Mac;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A program's open device file, which is one context. It has one request in progress at a time. */
final class Program implements LocalPeer.Receiver, Context.Listener, Upcalls {
    private static final int UNTAGGED = 0xffff;

    /** An ibv_global_route up to its sgid_index. */
    private static final int ROUTE_LENGTH = 21;

    private final Uverbs server;
    private final LocalPeer peer;
    private final ProcessMemory memory;
    private final ReadAhead reads;
    private final StoreQueue stores;
    private final ProcessSpace.Data data;
    private final NoteQueue queued;
    private final Context context;
    private final Events events;
    private final Commands commands;
    private final Notes notes;
    private final Watch watch;
    private final Caller caller;
    private final Timing.@Nullable Occasions posts;
    private final Timing.@Nullable Occasions polls;
    private boolean ended;
    private @Nullable Command command;
    private @Nullable Consumer<LocalMessage> onAnswer;
    private boolean deliveryScheduled;
    private boolean wantsReceives;
    private boolean broken;
    private boolean closed;

    /** Owns the memory, unless it throws {@link Refused}. */
    Program(Uverbs server, LocalPeer peer, ProcessMemory memory, ByteBuffer mailbox) {
        this.server = server;
        this.peer = peer;
        this.memory = memory;
        caller = peer.caller();
        stores = server.stores();
        reads = new ReadAhead(memory, stores, server.scheduler);
        queued = new NoteQueue(mailbox, server.scheduler, this::onQueued);
        OldPages oldPages = new OldPages(server.node.newQuota(), server.scheduler, this::record);
        data = new ProcessSpace.Data(
                memory, reads, stores, queued::onStored, oldPages, queued.pageMove(), this::countPins, this::onEnded);
        ProcessSpace rings = new ProcessSpace.Rings(memory, reads, stores, queued::onStored, this::onRingFault);
        try {

            context = server.node.open(this, data, rings);
        } catch (Refused e) {
            reads.close();
            queued.close();
            throw e;
        }
        events = new Events(context, this);
        commands = new Commands(context, server.abi, rings, events, this);
        notes = new Notes(context, server.abi, events, this::record);
        watch = new Watch(context, events, server.scheduler);
        Timing timing = server.node.timing();
        posts = timing == null ? null : timing.occasions(Behaviour.PAUSE_AT_POST);
        polls = timing == null ? null : timing.occasions(Behaviour.PAUSE_AT_POLL);
        if (context.checker() != null) {
            queued.ask(NoteQueue.Wish.TRACE);
        }
        if (timing != null) {
            queued.ask(NoteQueue.Wish.PAUSES);
        }
    }

    @Override
    public Caller caller() {
        return caller;
    }

    @Override
    public long lockableBytes() {
        return peer.lockableBytes();
    }

    @Override
    public Stream<IncidentRecord.Builder> waits() {
        return watch.waits().stream();
    }

    @Override
    public void onMessage(LocalMessage message) {
        // The notes in the mailbox were queued before this message was sent.
        queued.poll();
        reads.forget();
        if (closed) {
            peer.close();
        } else if (message.kind() == Protocol.WAKE) {
            queued.onWoken();
        } else if (notes.take(message)) {
            return;
        } else if ((message.kind() == Protocol.ANSWER) != (onAnswer != null)) {
            peer.close();
        } else {
            try {
                serve(message);
            } catch (Refused refused) {
                refuse(refused, message.kind() == Protocol.RESOLVE ? "CREATE_AH" : "");
            } catch (MemoryFault fault) {
                refuse(Uverbs.refusal(fault), "");
            }
        }
    }

    @Override
    public void onCaughtUp() {}

    @Override
    public void onClosed() {
        if (!closed) {
            queued.poll();
            onEnded();
            close();
        }
    }

    /** The process has gone, or has lost its memory and is about to. */
    private void onEnded() {
        if (!ended) {
            ended = true;
            if (!notes.exiting()) {
                watch.lastWaits().forEach(this::record);
            }
            context.onProgramEnded(notes.exiting());
        }
    }

    private IncidentRecord record(IncidentRecord.Builder incident) {
        return server.incidents.record(caller.sign(incident));
    }

    private void close() {
        closed = true;
        watch.close();
        server.forgetInvitation(peer);
        context.close();
        events.close();
        queued.close();
        reads.close();
        stores.release();
        Uverbs.close(memory);
    }

    @Override
    public void connect(int eventLength, Consumer<EventChannel> onConnected) {
        Uverbs.Invitation invitation = server.invite(peer, eventLength, context.heap());
        ask(Protocol.CONNECT, invitation.ticket, answer -> {
            server.forgetInvitation(peer);
            if (invitation.channel == null || answer.value() < 0) {
                finish(new LocalMessage(Protocol.DONE, Math.max(1, -answer.value())));
            } else {
                invitation.channel.descriptor(answer.value());
                onConnected.accept(invitation.channel);
            }
        });
    }

    @Override
    public void populate(long address, long length, boolean write, Runnable onPopulated) {
        if (length == 0) {
            onPopulated.run();
            return;
        }
        onAnswer = answer -> {
            if (answer.value() != 0 || address < 0 || address + length < address) {
                throw ProcessSpace.notInProgram(address, length, write ? "writable" : "readable");
            }
            onPopulated.run();
        };
        peer.send(new LocalMessage(Protocol.POPULATE, write ? 1 : 0, range(address, address + length)));
    }

    @Override
    public void recall(int descriptor, Consumer<ByteBuf> onRecalled) {
        ask(Protocol.RECALL, descriptor, answer -> onRecalled.accept(answer.body()));
    }

    @Override
    public void onActivity() {
        if (!deliveryScheduled && events.pending()) {
            deliveryScheduled = true;
            later(() -> {
                deliveryScheduled = false;
                stores.flush();
                events.deliver();
            });
        }
    }

    /**
     * A receive rings no doorbell, yet one that is posted to a QP in error must be flushed. So from the first error on
     * the program is asked to announce them, and those that it posted before it knew are looked for.
     */
    @Override
    public void onQpError() {
        if (!wantsReceives) {
            wantsReceives = true;
            later(() -> {
                queued.ask(NoteQueue.Wish.RECEIVES);
                context.qps().onPosted();
            });
        }
    }

    private void onQueued(LocalMessage note) {
        reads.forget();
        notes.take(note);
    }

    private void serve(LocalMessage message) {
        switch (message.kind()) {
            case Protocol.COMMAND -> {
                watch.onCommand();
                server.node.port().catchUp();
                reads.forget();
                Command begun = new Command(message.body());
                command = begun;
                commands.run(begun, () -> finish(new LocalMessage(Protocol.DONE, 0, begun.fitted())));
            }
            case Protocol.PAGES_GONE, Protocol.PAGES_MOVED, Protocol.PAGES_KEPT -> {
                onPagesLost(message);
                finish(new LocalMessage(Protocol.DONE, 0));
            }
            case Protocol.ANSWER -> {
                Consumer<LocalMessage> waiting = Objects.requireNonNull(onAnswer);
                onAnswer = null;
                waiting.accept(message);
            }
            case Protocol.RESOLVE -> finish(new LocalMessage(Protocol.DONE, 0, resolve(message.body())));
            case Protocol.LIST_DOORBELLS -> {
                ByteBuf list = Unpooled.buffer();
                server.abi
                        .doorbells()
                        .forEach((offset, length) -> list.writeShortLE(offset).writeShortLE(length));
                finish(new LocalMessage(Protocol.DONE, 0, list));
            }
            case Protocol.CATCH_UP -> finish(new LocalMessage(Protocol.DONE, 0));
            case Protocol.AT_VERB -> {
                Timing.Occasions calls =
                        message.body().isReadable() && message.body().readBoolean() ? polls : posts;
                ByteBuf answer = Unpooled.buffer()
                        .writeLongLE(calls == null ? 0 : calls.nextNs())
                        .writeLongLE(calls == null ? Long.MAX_VALUE : calls.skip());
                finish(new LocalMessage(Protocol.DONE, 0, answer));
            }
            case Protocol.CLOSE -> {
                close();
                finish(new LocalMessage(Protocol.DONE, 0));
            }
            default -> peer.close();
        }
    }

    private void onPagesLost(LocalMessage message) {
        ByteBuf body = message.body();
        Checks.inRange("the length of a range and an address", body.readableBytes(), 3 * Long.BYTES, 3 * Long.BYTES);
        stores.flush();
        long start = body.readLongLE();
        long end = body.readLongLE();
        long other = body.readLongLE();
        switch (message.kind()) {
            case Protocol.PAGES_GONE -> data.onPagesGone(start, end, other);
            case Protocol.PAGES_MOVED -> data.onPagesMoved(start, end, other);
            default ->
                data.onPagesKept(start, end, other, () -> {
                    stores.flush();
                    peer.send(new LocalMessage(Protocol.UNMAP, 0, range(other, other + end - start)));
                });
        }
        Checker checker = context.checker();
        if (checker != null) {
            checker.onMemoryGone(start, end, "unmapped", checker.call());
        }
    }

    private void countPins(long start, long end, int change) {
        if (!closed) {
            peer.send(new LocalMessage(Protocol.COUNT_PINS, change, range(start, end)));
        }
    }

    private static ByteBuf range(long start, long end) {
        return Unpooled.buffer(2 * Long.BYTES).writeLongLE(start).writeLongLE(end);
    }

    private ByteBuf resolve(ByteBuf body) {
        Checks.inRange("the length of a route", body.readableBytes(), ROUTE_LENGTH, ROUTE_LENGTH);
        Gid gid = QpAttributes.readGid(body);
        int gids = server.node.queryPort(Node.PORT_NUMBER).getGidsCount();
        Checks.atMost("sgid_index", body.skipBytes(Integer.BYTES).readUnsignedByte(), gids - 1);
        if (gid.equals(new Gid(0, 0))) {
            throw Refused.invalid(
                    DeviceCause.UNRESOLVABLE_GID,
                    "the dgid is all zeros, and on RoCE must be the peer's GID from ibv_query_gid");
        }
        if (!gid.isIpv4()) {
            throw Refused.invalid(
                    DeviceCause.UNRESOLVABLE_GID, "GID %s is not an IPv4 address, which this RoCEv2 port needs", gid);
        }
        int vlan = server.node.port().address().vlan();
        ByteBuf answer = Unpooled.buffer().writeZero(Mac.LENGTH).writeShortLE(vlan == 0 ? UNTAGGED : vlan);
        Mac.set(answer, 0, Mac.ofIpv4(gid.ipv4()));
        return answer;
    }

    private void ask(int kind, int value, Consumer<LocalMessage> then) {
        onAnswer = then;
        stores.flush();
        peer.send(new LocalMessage(kind, value));
    }

    /** The program learns only the errno. The sentence is for {@code verbsim explain}. */
    private void refuse(Refused refused, String attempt) {
        IncidentRecord.Builder incident = refused.toIncident();
        if (command == null) {
            incident.setOperation(attempt);
        } else {
            incident.setOperation(command.verb.name());
            command.qp.ifPresent(incident::setQpNum);
        }
        record(incident);
        boolean unknownHandle = refused.refusal().getCode().equals(VerbsCause.NO_SUCH_OBJECT.name());
        finish(new LocalMessage(
                Protocol.DONE,
                unknownHandle
                        ? ErrorNumber.ERROR_NUMBER_ENOENT_VALUE
                        : refused.refusal().getErrorNumberValue()));
    }

    private void finish(LocalMessage done) {
        command = null;
        // Nothing may land after a command that ends its QP or its region.
        stores.flush();
        peer.send(done);
    }

    /** A process that ends loses its memory a moment before its sockets, which is no error. */
    private void onRingFault(Reason reason) {
        if (!broken) {
            broken = true;
            later(() -> {
                if (!memory.hasEnded()) {
                    context.events()
                            .add(Event.newBuilder()
                                    .setType(EventType.EVENT_TYPE_DEVICE_FATAL)
                                    .setReason(record(reason.toIncident(IncidentKind.INCIDENT_KIND_ASYNC_ERROR)))
                                    .build());
                    context.qps().failAll(reason);
                }
            });
        }
    }

    private void later(Runnable task) {
        server.scheduler.execute(() -> {
            if (!closed) {
                task.run();
            }
        });
    }
}
