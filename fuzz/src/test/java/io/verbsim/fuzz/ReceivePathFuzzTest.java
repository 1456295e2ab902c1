package io.verbsim.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.google.common.primitives.Bytes;
import io.verbsim.fuzz.Tamperer.Change;
import io.verbsim.sdk.Completion;
import io.verbsim.wire.Bth;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.iwarp.Fpdu;
import io.verbsim.wire.iwarp.Tcp;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * All that stands behind the frame parsers: forwarding, faults, capture, the transports, the connection managers and
 * the explanations. An input is the script of a {@link Tamperer}, and {@link Conversation} has the checks.
 */
final class ReceivePathFuzzTest {
    private static final List<Scene> RC_SCENES = List.of(Scene.ROCE, Scene.ROCE_ON_A_VLAN, Scene.INFINIBAND);

    /** Each kind of change, early and late in the conversation. The first byte chooses among the scenes. */
    static Stream<byte[]> scripts() {
        return IntStream.range(0, Tamperer.CHANGES.size())
                .mapToObj(kind -> Bytes.concat(
                        Script.of(kind),
                        Script.of(kind, kind, 20 + kind, 0xff),
                        Script.of(8 + kind, Tamperer.CHANGES.indexOf(Change.COPY), kind, 1),
                        Script.of(8 + kind, kind + 1, 11, 1),
                        Script.of(16 + kind, kind + 3, kind, 1)));
    }

    @MethodSource("scripts")
    @FuzzTest
    void roceAndInfiniband(byte[] input) {
        Script script = new Script(input);
        hold(script.pick(RC_SCENES), script);
    }

    @MethodSource("scripts")
    @FuzzTest
    void iwarp(byte[] input) {
        Script script = new Script(input);
        hold(script.pick(List.of(Scene.IWARP)), script);
    }

    @ParameterizedTest
    @EnumSource
    void scriptCanReachEveryFrameAndGetsPastTheChecksums(Scene scene) {
        List<byte[]> frames = Conversation.frames(scene);
        // The send has two long frames, and the write comes next.
        int write = IntStream.range(0, frames.size())
                .filter(frame -> frames.get(frame).length > Tamperer.LONGEST_CONTROL_FRAME)
                .toArray()[2];
        int key = scene == Scene.IWARP ? Tcp.LENGTH + Fpdu.HEADER_LENGTH + 2 : Bth.LENGTH + Long.BYTES;

        List<Completion> completions =
                hold(scene, new Script(Script.of(write, Tamperer.CHANGES.indexOf(Change.FILL), key, 0x77)));

        assertThat(frames).hasSizeLessThanOrEqualTo(Tamperer.FRAME_NUMBERS);
        assertThat(completions).anySatisfy(done -> assertThat(done.toString()).contains("0x77777777"));
    }

    private static List<Completion> hold(Scene scene, Script script) {
        return Conversation.hold(scene, new Tamperer(LinkLayer.valueOf(scene.linkLayer.name()), script));
    }
}
