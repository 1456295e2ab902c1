package io.verbsim.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.programs.Connection;
import io.verbsim.runtime.local.Protocol;
import io.verbsim.wire.LinkLayer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What a stock program sends to its agent: the commands of libibverbs and librdmacm, and the library's notes. No input
 * may cause a stray exception, leave a command without its one answer, or leave a context behind.
 *
 * <p>An input is a byte of options and then messages. Each has a kind, a value, a length in two bytes, and its body.
 */
@EnabledOnOs(OS.LINUX)
final class ProgramFuzzTest {
    private static final int HNS = 1;
    private static final int INFINIBAND = 2;
    private static final int CHECK = 4;

    private static final int TCP_PORTS = 0x106;
    private static final int UDP_PORTS = 0x111;
    private static final int MAX_MESSAGES = 100;
    private static final int MAX_BODY = 4096;
    private static final Duration BETWEEN_MESSAGES = Duration.ofMillis(1);

    /** Longer than the connection manager repeats a message. */
    private static final Duration AT_THE_END = Duration.ofMinutes(3);

    private static BorrowedMemory memory;

    @BeforeAll
    static void borrowMemory() throws IOException {
        memory = new BorrowedMemory();
    }

    @AfterAll
    static void returnMemory() throws IOException {
        memory.close();
    }

    static Stream<byte[]> verbsSeeds() {
        return Stream.of(
                ProgramSeeds.verbs(0, 72, true),
                ProgramSeeds.verbs(INFINIBAND | CHECK, 72, false),
                ProgramSeeds.verbs(HNS | CHECK, 8, true));
    }

    static Stream<byte[]> cmSeeds() {
        return Stream.of(0, INFINIBAND)
                .flatMap(options -> Stream.of(
                        ProgramSeeds.handshake(options, TCP_PORTS, true),
                        ProgramSeeds.handshake(options, TCP_PORTS, false),
                        ProgramSeeds.handshake(options, UDP_PORTS, true),
                        ProgramSeeds.multicast(options, UDP_PORTS)));
    }

    @MethodSource("verbsSeeds")
    @FuzzTest
    void uverbs(byte[] input) throws IOException {
        run(input);
    }

    @MethodSource("cmSeeds")
    @FuzzTest
    void ucma(byte[] input) throws IOException {
        run(input);
    }

    @ParameterizedTest
    @MethodSource({"verbsSeeds", "cmSeeds"})
    void everyCommandOfASeedSucceeds(byte[] seed) throws IOException {
        assertThat(run(seed)).containsOnly(0);
    }

    /** Returns the errno of each answer. */
    private static List<Integer> run(byte[] input) throws IOException {
        Script script = new Script(input);
        int options = script.nextByte();
        LinkLayer link = (options & (HNS | INFINIBAND)) == INFINIBAND ? LinkLayer.INFINIBAND : LinkLayer.ETHERNET;
        memory.clear();
        try (LoopedNode node = new LoopedNode((options & HNS) == 0 ? "mlx4" : "hns", link, UnaryOperator.identity())) {
            if ((options & CHECK) != 0) {
                node.check();
            }
            Connection.Services agent = node.services();
            LibrarySocket device = open(
                    agent,
                    Protocol.OPEN,
                    BorrowedMemory.MAILBOX,
                    Unpooled.buffer().writeLongLE(memory.address));
            LibrarySocket cm = open(agent, Protocol.START_CM, 0, Unpooled.EMPTY_BUFFER);
            List<LibrarySocket> sockets = List.of(
                    device,
                    cm,
                    open(agent, Protocol.OPEN_CM, 0, Unpooled.EMPTY_BUFFER),
                    open(agent, Protocol.OPEN_CM, 1, Unpooled.EMPTY_BUFFER));

            List<Integer> errnos = new ArrayList<>();
            try {
                for (int count = 0; count < MAX_MESSAGES && script.hasMore(); count++) {
                    int kind = script.nextByte();
                    LibrarySocket socket = kind == Protocol.CM_COMMAND ? cm : device;
                    List<Integer> answers = socket.tell(kind, script.nextByte(), body(script));
                    if ((kind == Protocol.COMMAND || kind == Protocol.CM_COMMAND) && !socket.isClosed()) {
                        assertEquals(1, answers.size(), "answers to one command");
                    }
                    errnos.addAll(answers);
                    node.pass(BETWEEN_MESSAGES);
                }
                node.node.stalls();
                agent.ucma().waits();
            } finally {
                sockets.forEach(LibrarySocket::hangUp);
            }
            node.pass(AT_THE_END);
            assertEquals(List.of(), node.node.contexts());
            return errnos;
        }
    }

    private static LibrarySocket open(Connection.Services agent, int kind, int value, ByteBuf body) {
        LibrarySocket socket = new LibrarySocket(agent, memory);
        assertEquals(List.of(0), socket.tell(kind, value, body));
        return socket;
    }

    /** The program's memory is somewhere else in each run, so an input names it by offsets. */
    private static ByteBuf body(Script script) {
        ByteBuf body = Unpooled.wrappedBuffer(
                script.nextBytes(Math.min(script.nextByte() | script.nextByte() << Byte.SIZE, MAX_BODY)));
        for (int at = 0; at + Long.BYTES <= body.readableBytes(); at += Long.BYTES) {
            if (body.getIntLE(at + Integer.BYTES) == ProgramSeeds.BORROWED) {
                body.setLongLE(at, memory.address + body.getUnsignedShortLE(at));
            }
        }
        return body;
    }
}
