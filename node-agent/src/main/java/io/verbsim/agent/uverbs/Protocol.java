package io.verbsim.agent.uverbs;

import io.netty.buffer.Unpooled;
import io.verbsim.runtime.local.LocalMessage;
import java.nio.charset.StandardCharsets;

/**
 * The kinds of {@link LocalMessage} between an agent and {@code preload/}. A connection starts with a GREETING and then
 * an OPEN, a JOIN or a READ_SYSFS. Every request but DOORBELL ends in a DONE, before which the agent may ask questions of its own.
 */
final class Protocol {
    /** From the agent: 0 and the {@link Sysfs} tree, or an errno and a sentence. */
    static final int GREETING = 1;

    /** From the agent: 0 and the response, or an errno. A refused OPEN has a sentence too. */
    static final int DONE = 2;

    /** From the agent: JOIN a new connection with this ticket, and ANSWER with its descriptor or a negative errno. */
    static final int CONNECT = 3;

    /** From the agent: ANSWER with bytes that wait unread in this descriptor. */
    static final int RECALL = 4;

    /**
     * From the agent: check and fault in the range in the body, for writing if the value is 1, and ANSWER with an errno. A
     * range is its start and its end, in 64 bits each.
     */
    static final int POPULATE = 5;

    /** From the agent, with no answer: add the value to the count of regions that hold each page of the range. */
    static final int COUNT_PINS = 6;

    /** This connection is a context. The body is the address of a word that, once set, asks for a doorbell per receive. */
    static final int OPEN = 16;

    /** This connection is an event channel, and after the DONE carries bare events. */
    static final int JOIN = 17;

    /** The body is what libibverbs wrote to the device file. */
    static final int COMMAND = 18;

    static final int ANSWER = 19;

    /** The driver has stored the body, a big-endian word, at this offset of its doorbell page. */
    static final int DOORBELL = 20;

    /** The body is an ibv_global_route, and the response the MAC address and VLAN id of its GID. */
    static final int RESOLVE = 21;

    /** Frees the context. */
    static final int CLOSE = 22;

    /** The response is the offset and the length of each doorbell, in 16 bits each. */
    static final int LIST_DOORBELLS = 23;

    /** In place of an OPEN: the body is the path of a file of {@link Sysfs}, and the response its value. */
    static final int READ_SYSFS = 24;

    /** The body is a range of pages that the program is losing, and then the address of their bytes, or 0. */
    static final int PAGES_GONE = 25;

    /** The body is a range of pages, and then the address that they have been moved to. */
    static final int PAGES_MOVED = 26;

    static final int EACCES = 13;

    private Protocol() {}

    static LocalMessage text(int kind, int errno, String text) {
        return new LocalMessage(kind, errno, Unpooled.wrappedBuffer(text.getBytes(StandardCharsets.UTF_8)));
    }
}
