package io.verbsim.agent.uverbs;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.verbs.Mailbox;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalPeer;
import java.util.function.IntConsumer;

/**
 * A descriptor from which a program reads completion events or asynchronous events. Each starts with the program's own
 * pointer to the object, so none may be read once that is destroyed, and libibverbs waits until all that were read are
 * acknowledged.
 */
final class EventChannel implements LocalPeer.Receiver {
    static final int COMPLETION_EVENT = 8;
    static final int ASYNC_EVENT = 16;

    /** More than a socket holds. */
    private static final int MAX_RECALLED = 16 << 20;

    private record Notice(long element, int type) {}

    private final LocalPeer peer;
    private final int eventLength;
    private final Mailbox<Notice> unsent;
    private final Multiset<Long> sent = HashMultiset.create();
    private int descriptor = -1;
    private boolean recalling;
    private boolean closed;

    EventChannel(LocalPeer peer, int eventLength, HeapShare heap, IncidentSink incidents) {
        this.peer = peer;
        this.eventLength = eventLength;
        this.unsent = new Mailbox<>(heap, incidents, this::onCaughtUp);
    }

    /** Its number in the program. */
    int descriptor() {
        return descriptor;
    }

    void descriptor(int number) {
        descriptor = number;
    }

    boolean isClosed() {
        return closed;
    }

    void send(long element, int type) {
        if (!closed) {
            unsent.add(new Notice(element, type));
        }
    }

    /** Takes back the events of an object that the program has not read, and tells how many it has. */
    void withdraw(long element, Upcalls upcalls, IntConsumer onRead) {
        unsent.removeIf(notice -> notice.element() == element);
        if (closed || !sent.contains(element)) {
            onRead.accept(sent.setCount(element, 0));
            return;
        }
        recalling = true;
        recall(element, Unpooled.buffer(), upcalls, onRead);
    }

    void close() {
        peer.close();
    }

    @Override
    public void onMessage(LocalMessage message) {
        close();
    }

    @Override
    public void onCaughtUp() {
        while (!unsent.isEmpty() && !recalling && !closed && !peer.behind()) {
            ByteBuf events = Unpooled.buffer();
            for (Notice notice : unsent.take()) {
                sent.add(notice.element());
                events.writeLongLE(notice.element());
                if (eventLength == ASYNC_EVENT) {
                    events.writeLongLE(notice.type());
                }
            }
            peer.sendBare(events);
        }
    }

    @Override
    public void onClosed() {
        closed = true;
        unsent.removeIf(notice -> true);
    }

    /** Empties the descriptor, and then sends the events of other objects again, in their order. */
    private void recall(long element, ByteBuf others, Upcalls upcalls, IntConsumer onRead) {
        boolean moreToCome = peer.behind();
        upcalls.recall(descriptor, events -> {
            boolean again = events.isReadable() || moreToCome;
            while (events.isReadable(eventLength)) {
                ByteBuf event = events.readSlice(eventLength);
                if (event.getLongLE(0) == element) {
                    sent.remove(element);
                } else {
                    others.writeBytes(event);
                }
            }
            if (again && !closed && others.readableBytes() < MAX_RECALLED) {
                recall(element, others, upcalls, onRead);
                return;
            }
            peer.sendBare(others);
            recalling = false;
            onCaughtUp();
            onRead.accept(sent.setCount(element, 0));
        });
    }
}
