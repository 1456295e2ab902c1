package io.verbsim.fuzz;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.programs.Connection;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.local.Protocol;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The C library's end of one connection to an agent. It answers the agent's own questions as the library would. */
final class LibrarySocket implements LocalPeer {
    private static final int EFAULT = 14;

    private final Connection.Services agent;
    private final BorrowedMemory memory;
    private final Deque<LocalMessage> inbox = new ArrayDeque<>();
    private final List<LibrarySocket> channels = new ArrayList<>();
    private final Receiver receiver;
    private boolean closed;

    LibrarySocket(Connection.Services agent, BorrowedMemory memory) {
        this.agent = agent;
        this.memory = memory;
        receiver = Connection.accept(agent, this);
    }

    /** Returns the errno of each DONE that has come by the end of the message. */
    List<Integer> tell(int kind, int value, ByteBuf body) {
        List<Integer> errnos = new ArrayList<>();
        if (!closed) {
            receiver.onMessage(new LocalMessage(kind, value, body));
        }
        while (!closed && !inbox.isEmpty()) {
            LocalMessage message = inbox.remove();
            switch (message.kind()) {
                case Protocol.DONE -> errnos.add(message.value());
                case Protocol.CONNECT -> answer(join(message.value()));
                case Protocol.POPULATE ->
                    answer(
                            memory.holds(
                                            message.body().readLongLE(),
                                            message.body().readLongLE())
                                    ? 0
                                    : EFAULT);
                case Protocol.RECALL -> answer(0);
                default -> {}
            }
        }
        return errnos;
    }

    boolean isClosed() {
        return closed;
    }

    void hangUp() {
        closed = true;
        receiver.onClosed();
        channels.forEach(LibrarySocket::hangUp);
    }

    /** Returns the new channel's descriptor. They count from 0. */
    private int join(int ticket) {
        LibrarySocket channel = new LibrarySocket(agent, memory);
        channel.tell(Protocol.JOIN, ticket, Unpooled.EMPTY_BUFFER);
        channels.add(channel);
        return channels.size() - 1;
    }

    private void answer(int value) {
        receiver.onMessage(new LocalMessage(Protocol.ANSWER, value));
    }

    @Override
    public int pid() {
        return memory.pid();
    }

    @Override
    public Caller caller() {
        return new Caller("fuzz", pid());
    }

    @Override
    public boolean isSameUser() {
        return true;
    }

    @Override
    public long lockableBytes() {
        return BorrowedMemory.LENGTH;
    }

    @Override
    public ProcessMemory openMemory(long guard) throws IOException {
        return new ProcessMemory(pid(), guard);
    }

    @Override
    public void send(LocalMessage message) {
        inbox.add(message);
    }

    @Override
    public void sendBare(ByteBuf bytes) {}

    @Override
    public boolean behind() {
        return false;
    }

    @Override
    public void close() {
        closed = true;
    }
}
