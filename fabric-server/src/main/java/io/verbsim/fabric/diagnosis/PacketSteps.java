package io.verbsim.fabric.diagnosis;

import io.verbsim.fabric.history.Packet;
import io.verbsim.fabric.history.PacketWords;
import io.verbsim.internal.LadderStep;
import io.verbsim.internal.StepKind;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.iwarp.Tcp;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Turns the packets of one direction into steps of a ladder: it finds those that were sent again, and joins runs. */
final class PacketSteps {
    private final boolean far;
    private final Function<Packet.Loss, String> reasons;

    /** The highest number so far of requests, and of the responses to reads, each of which count on their own. */
    private final Map<Boolean, Integer> highest = new HashMap<>();

    private final List<LadderStep> steps = new ArrayList<>();

    private PacketSteps(boolean far, Function<Packet.Loss, String> reasons) {
        this.far = far;
        this.reasons = reasons;
    }

    static List<LadderStep> of(List<Packet> packets, boolean far, Function<Packet.Loss, String> reasons) {
        PacketSteps writer = new PacketSteps(far, reasons);
        List<Boolean> again = packets.stream().map(writer::isRepeat).toList();
        for (int first = 0, end = 1; first < packets.size(); first = end++) {
            while (end < packets.size()
                    && again.get(end).equals(again.get(first))
                    && continues(packets.get(end - 1), packets.get(end))) {
                end++;
            }
            writer.add(packets.subList(first, end), again.get(first));
        }
        return writer.steps;
    }

    private static boolean continues(Packet before, Packet next) {
        return !next.tcp()
                && next.equals(new Packet(
                        before.timeNs(),
                        false,
                        before.code(),
                        before.number() + 1,
                        before.length(),
                        before.first(),
                        before.second(),
                        before.loss()));
    }

    /** Only RC and TCP send again. An acknowledge may repeat a number without being a repeat. */
    private boolean isRepeat(Packet packet) {
        Opcode opcode = packet.opcode();
        boolean counts = packet.tcp()
                ? packet.length() > 0 || (packet.code() & Tcp.SYN) != 0
                : opcode != null && opcode.service() == Opcode.Service.RC && opcode != Opcode.RC_ACKNOWLEDGE;
        if (!counts) {
            return false;
        }
        boolean response = opcode != null && opcode.isResponse();
        // With the PSN in the top bits, both kinds of number wrap as an int does.
        int number = packet.tcp() ? packet.number() : packet.number() << Byte.SIZE;
        Integer before = highest.get(response);
        if (before != null && number - before <= 0) {
            return true;
        }
        highest.put(response, number);
        return false;
    }

    private void add(List<Packet> run, boolean again) {
        Packet first = run.get(0);
        steps.add(LadderStep.newBuilder()
                .setTimeNs(first.timeNs())
                .setKind(StepKind.STEP_KIND_PACKET)
                .setFar(far)
                .setName(PacketWords.name(first))
                .setDetail(PacketWords.detail(first, run.get(run.size() - 1)))
                .setCount(run.size())
                .setBad(PacketWords.refuses(first))
                .setAgain(again)
                .setLoss(first.loss() == null ? "" : reasons.apply(first.loss()))
                .build());
    }
}
