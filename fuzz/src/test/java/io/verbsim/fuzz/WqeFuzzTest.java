package io.verbsim.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.verbs.Inspection;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.QpType;
import io.verbsim.v1.ReadRingsRequest;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.LinkLayer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The adapters, and the transport and key table behind them, on send, receive and SRQ rings whose bytes a script
 * changes. An input is a QP's type, its options, and then steps, each with its own arguments.
 */
final class WqeFuzzTest {
    private static final int SHARED = 1;
    private static final int KERNEL = 2;
    private static final int INFINIBAND = 4;

    private static final int SEND = 0;
    private static final int RECEIVE = 1;
    private static final int SETTLE = 2;
    private static final int RESTART = 3;
    private static final int SET = 4;
    private static final int ADD = 5;
    private static final int OVERWRITE = 6;
    private static final int STEP_KINDS = 7;

    private static final int MAX_STEPS = 200;
    private static final ByteString GUARD = ByteString.copyFromUtf8("guard...".repeat(SelfTalk.PAGE / 8));

    /** Each operation alone on an RC QP, and then laps of the rings of QPs of all types and options. */
    static Stream<byte[]> scripts() {
        Stream<byte[]> single = IntStream.range(0, 14)
                .mapToObj(operation -> Script.of(0, KERNEL, RECEIVE, 0, SEND, operation, 3 * operation, ADD, 0, 0, 0));
        Stream<byte[]> laps = IntStream.range(0, 8).mapToObj(options -> {
            byte[] round = Script.of(RECEIVE, options, SEND, options % 4, 9 * options, SETTLE);
            return Bytes.concat(
                    Script.of(options % 3, options),
                    Bytes.concat(Collections.nCopies(18, round).toArray(byte[][]::new)),
                    Script.of(OVERWRITE, 1, 2, 4, 0xff, 0xff, 0xff, 0xff),
                    round);
        });
        return Stream.concat(single, laps);
    }

    @MethodSource("scripts")
    @FuzzTest
    void mlx4(byte[] input) {
        run("mlx4", new Script(input));
    }

    @MethodSource("scripts")
    @FuzzTest
    void hns(byte[] input) {
        run("hns", new Script(input));
    }

    @MethodSource("scripts")
    @FuzzTest
    void cxgb3(byte[] input) {
        run("cxgb3", new Script(input));
    }

    @ParameterizedTest
    @ValueSource(strings = {"mlx4", "hns", "cxgb3"})
    void requestsSucceedUnlessTheScriptChangesThem(String device) {
        List<Wc> sound = run(device, new Script(Script.of(0, SHARED, RECEIVE, 0, SEND, 0, 3, SETTLE)));
        Stream<Wc> changed = IntStream.range(0, 2 * 64)
                .mapToObj(at -> Script.of(0, SHARED, RECEIVE, 0, SEND, 0, 3, ADD, at / 64, at % 64, 0x45, SETTLE))
                .flatMap(script -> run(device, new Script(script)).stream());

        assertThat(sound).extracting(Wc::getStatus).containsOnly(WcStatus.WC_STATUS_SUCCESS);
        assertThat(changed)
                .extracting(Wc::getStatus)
                .contains(WcStatus.WC_STATUS_LOC_QP_OP_ERR, WcStatus.WC_STATUS_LOC_PROT_ERR);
    }

    private static List<Wc> run(String deviceName, Script script) {
        int type = script.nextByte();
        int options = script.nextByte();
        boolean infiniband = (options & INFINIBAND) != 0 && deviceName.equals("mlx4");
        WatchedDevice watcher = new WatchedDevice();
        try (LoopedNode node =
                new LoopedNode(deviceName, infiniband ? LinkLayer.INFINIBAND : LinkLayer.ETHERNET, watcher::watch)) {
            DeviceAttr device = node.node.queryDevice();
            HostedContext context = node.open();
            QpType qpType = device.getQpTypes(type % device.getQpTypesCount());
            SelfTalk talk = new SelfTalk(
                    context, qpType, (options & SHARED) != 0 && device.getMaxSrq() > 0, (options & KERNEL) != 0);
            long after = talk.buffer + 2 * SelfTalk.PAGE;
            context.buffers().write(talk.buffer, GUARD);
            context.buffers().write(after, GUARD);

            List<Wc> completions = new ArrayList<>();
            for (int step = 0; step < MAX_STEPS && script.hasMore(); step++) {
                try {
                    step(script, talk, watcher.rings, () -> {
                        node.settle();
                        completions.addAll(talk.poll());
                    });
                } catch (Refused refused) {
                    // The driver may find its queue full, or the request unfit for the QP.
                }
            }
            node.settle();

            new Inspection("node", List.of(context.verbs()))
                    .rings(ReadRingsRequest.newBuilder().setQpNum(talk.qpNumber).build());
            if (!watcher.mappedOtherThan(talk.buffer + SelfTalk.PAGE) && !watcher.localKeys.contains(talk.dmaKey)) {
                assertEquals(GUARD, context.buffers().read(talk.buffer, SelfTalk.PAGE), "before the region");
                assertEquals(GUARD, context.buffers().read(after, SelfTalk.PAGE), "after the region");
            }
            return completions;
        }
    }

    private static void step(Script script, SelfTalk talk, RingMemory rings, Runnable settle) {
        switch (script.nextByte() % STEP_KINDS) {
            case SEND -> talk.postSend(script.pick(talk.operations), script.nextByte());
            case RECEIVE -> talk.postReceive(script.nextByte());
            case SETTLE -> settle.run();
            case RESTART -> talk.restart();
            case SET -> rings.change(script.nextByte(), script.nextByte(), old -> script.nextByte());
            case ADD -> rings.change(script.nextByte(), script.nextByte(), old -> old + script.nextByte());
            case OVERWRITE -> {
                int writesAgo = script.nextByte();
                int start = 4 * (byte) script.nextByte();
                IntStream.range(start, start + script.nextByte())
                        .forEach(at -> rings.change(writesAgo, at, old -> script.nextByte()));
            }
            default -> throw new AssertionError();
        }
    }
}
