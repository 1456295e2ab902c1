package io.verbsim.runtime.local;

import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;

/**
 * The kinds of {@link LocalMessage} between an agent and {@code preload/}. A connection starts with a GREETING and then
 * a request that says what it is for. Every request but those called notes ends in a DONE, before which the agent may ask questions of its own.
 */
public final class Protocol {
    /** From the agent: 0 and the sysfs tree, or an errno and a sentence. */
    public static final int GREETING = 1;

    /** From the agent: 0 and the response, or an errno. A refused OPEN has a sentence too. */
    public static final int DONE = 2;

    /** From the agent: JOIN a new connection with this ticket, and ANSWER with its descriptor or a negative errno. */
    public static final int CONNECT = 3;

    /** From the agent: ANSWER with bytes that wait unread in this descriptor. */
    public static final int RECALL = 4;

    /**
     * From the agent: check and fault in the range in the body, for writing if the value is 1, and ANSWER with an errno. A
     * range is its start and its end, in 64 bits each.
     */
    public static final int POPULATE = 5;

    /** From the agent, with no answer: add the value to the count of regions that hold each page of the range. */
    public static final int COUNT_PINS = 6;

    /** From the agent, with no answer: unmap the range in the body, which a PAGES_KEPT has named. */
    public static final int UNMAP = 7;

    /** This connection is a context. The value is the descriptor of the file of its {@code struct mailbox}, and the body its address. */
    public static final int OPEN = 16;

    /** This connection is an event channel, and after the DONE carries bare events. */
    public static final int JOIN = 17;

    /** The body is what libibverbs wrote to the device file. */
    public static final int COMMAND = 18;

    public static final int ANSWER = 19;

    /** A note: the driver has stored the body at this offset of its doorbell page. */
    public static final int DOORBELL = 20;

    /** The body is an ibv_global_route, and the response the MAC address and VLAN id of its GID. */
    public static final int RESOLVE = 21;

    /** Frees the context. */
    public static final int CLOSE = 22;

    /** The response is the offset and the length of each doorbell, in 16 bits each. */
    public static final int LIST_DOORBELLS = 23;

    /** In place of an OPEN: the body is the path of a file of sysfs, and the response its value. */
    public static final int READ_SYSFS = 24;

    /** The body is a range of pages that the program is losing, and then the address of their bytes, or 0. */
    public static final int PAGES_GONE = 25;

    /** The body is a range of pages, and then the address that they have been moved to. */
    public static final int PAGES_MOVED = 26;

    /** This connection is an rdma_event_channel, whose socket has the value for its inode. */
    public static final int OPEN_CM = 27;

    /** This connection is for CM_COMMANDs. */
    public static final int START_CM = 28;

    /**
     * The body is what librdmacm wrote to the channel that the value names. A descriptor in it is replaced by its inode, and
     * an option's value follows. A DESTROY_ID whose reserved word is set fails with EAGAIN while the id has unread events. The response has two flags, which say whether to read a byte from this channel and from the
     * one that an id has left. Then come the address for librdmacm's response, in 64 bits, and that response.
     */
    public static final int CM_COMMAND = 29;

    /**
     * In place of an OPEN: the body is a name or an IPv4 address. The response is empty if no node has it, and else the node's
     * address, its name and the real host of its sockets, with a space after each but the last.
     */
    public static final int FIND_HOST = 30;

    /** Does nothing. Its DONE shows that the doorbells before it have been heard. */
    public static final int CATCH_UP = 31;

    /** A note: receives have been posted to the QP with this number. */
    public static final int RECEIVED = 32;

    /** A note: the driver has refused a call with the value for its errno. The body is a {@code struct refusal}. */
    public static final int DRIVER_REFUSED = 33;

    /** A note: a completion of the QP with this number has an error. The body is its wr_id. */
    public static final int FAILURE_POLLED = 34;

    /** A note: a call that destroys an object has returned. The value is its handle, and the body its kind, in a byte. */
    public static final int DESTROYED = 35;

    /** A note: the program has called exit. */
    public static final int EXITING = 36;

    /** In place of an OPEN: the body says why the library has refused a call by itself. */
    public static final int COMPLAIN = 37;

    /** A note for the checker: a {@code struct frame} of the stack that the value names. The innermost frame starts it anew. */
    public static final int FRAME = 38;

    /** A note for the checker: requests are about to be posted to the QP or SRQ that the value names. Each is a {@code struct post} and its SGEs. */
    public static final int POSTED = 39;

    /** A note for the checker: the driver has refused the last of them. The body is the kind of queue and their number, in 32 bits each. */
    public static final int UNPOSTED = 40;

    /** A note for the checker: the body is a {@code struct polled} for each completion that the program is about to get. */
    public static final int POLLED = 41;

    /** A note for the checker: the body is the serial number of a post, and the range in which its source has changed. */
    public static final int CHANGED = 42;

    /** A note for the checker: the program has had news that this context has not seen, such as bytes from a socket. */
    public static final int HEARD = 43;

    /** A note for the checker: the program is about to free the range in the body. The value names its stack. */
    public static final int FREED = 44;

    /** A note for the checker: the value names the stack of the next COMMAND, PAGES_GONE or PAGES_MOVED. */
    public static final int CALLED = 45;

    /**
     * The program is about to post, or with a body of 1 has just polled. The response is how many nanoseconds it is to
     * pause, and after how many more such calls it is to ask again, in 64 bits each.
     */
    public static final int AT_VERB = 46;

    /** A note, on the socket: other notes wait in the mailbox, and the agent had said that it was asleep. */
    public static final int WAKE = 47;

    /** The body is a range of shared pages that the program is unmapping, and then the address of a second mapping. */
    public static final int PAGES_KEPT = 48;

    /** A note: the program rings doorbells by itself, and some may have been overwritten. */
    public static final int LOOK_AT_QPS = 49;

    public static final int EACCES = 13;

    private Protocol() {}

    public static LocalMessage text(int kind, int errno, String text) {
        return new LocalMessage(kind, errno, Unpooled.wrappedBuffer(text.getBytes(StandardCharsets.UTF_8)));
    }
}
