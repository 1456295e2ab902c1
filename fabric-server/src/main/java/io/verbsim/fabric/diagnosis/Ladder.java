package io.verbsim.fabric.diagnosis;

import com.google.common.collect.Iterables;
import io.verbsim.fabric.diagnosis.Lives.Life;
import io.verbsim.fabric.history.HeaderHistory;
import io.verbsim.fabric.history.Packet;
import io.verbsim.internal.LadderStep;
import io.verbsim.internal.QpLife;
import io.verbsim.internal.QpWork;
import io.verbsim.internal.ReadLadderResponse;
import io.verbsim.internal.StepKind;
import io.verbsim.internal.WorkEvent;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.mad.Mad;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts the packets, posts, completions and incidents of one connection in order, around one moment. */
final class Ladder {
    private static final int MAX_BEFORE = 300;
    private static final int MAX_AFTER = 100;

    /** A QP's last frames reach the fabric after it has ended. */
    private static final long LINGER_NS = TimeUnit.MILLISECONDS.toNanos(2);

    private static final Set<String> TAMPERING = Set.of("FAULT_CORRUPT", "FAULT_HOLD", "FAULT_DELAY");

    private final Conversation ends;
    private final Lives lives;
    private final IncidentRecord about;
    private final long aboutNs;

    /** The stretch in which the QPs had this connection. Their numbers may have had others before and since. */
    private final long beginNs;

    private final long endNs;
    private final List<IncidentRecord> incidents;
    private final List<LadderStep> steps = new ArrayList<>();
    private final ReadLadderResponse.Builder ladder = ReadLadderResponse.newBuilder();

    /** From when on no frame is missing, and from when on no post or completion. */
    private long knownFromNs = Long.MIN_VALUE;

    private long workFromNs = Long.MIN_VALUE;

    Ladder(Conversation ends, Lives lives, Journal journal, IncidentRecord about, long aboutNs) {
        this.ends = ends;
        this.lives = lives;
        this.about = about;
        this.aboutNs = aboutNs;
        List<QpLife> known = Stream.of(ends.near().life(), ends.far().life())
                .filter(Objects::nonNull)
                .map(Life::facts)
                .toList();
        beginNs = known.stream().mapToLong(QpLife::getBeginNs).min().orElse(Long.MIN_VALUE);
        endNs = known.stream()
                .mapToLong(
                        life -> life.getEndNs() == 0 ? Long.MAX_VALUE : Math.max(life.getEndNs(), aboutNs) + LINGER_NS)
                .max()
                .orElse(Long.MAX_VALUE);
        incidents = journal.newestFirst()
                .filter(incident -> isWithin(Evidence.timeNs(incident)))
                .toList();
    }

    ReadLadderResponse write(HeaderHistory history) {
        ends.outward().forEach(channel -> addPackets(history.read(channel), ends.near(), false));
        ends.inward().forEach(channel -> addPackets(history.read(channel), ends.far(), true));
        boolean framed = !steps.isEmpty();
        addWork(ends.near(), false);
        if (!ends.far().equals(ends.near())) {
            addWork(ends.far(), true);
        }
        incidents.stream()
                .filter(incident -> !incident.equals(about)
                        && (ends.near().saw(incident) || ends.far().saw(incident) || wasTampered(incident)))
                .filter(incident -> incident.getKind() != IncidentKind.INCIDENT_KIND_COMPLETION
                        || !incident.getOperation().isEmpty())
                .limit(MAX_BEFORE + MAX_AFTER)
                .forEach(incident -> steps.add(step(incident).build()));
        if (aboutNs < knownFromNs) {
            ladder.addNotes("The connection has gone on since, and its frames from that time are no longer kept.");
        } else if (knownFromNs != Long.MIN_VALUE) {
            ladder.addNotes("Earlier frames of this connection are no longer kept.");
        } else if (!framed) {
            ladder.addNotes(
                    ends.outward().isEmpty() && ends.inward().isEmpty()
                            ? "This QP names no other end, so no frames are shown."
                            : "No frame of this connection is on record.");
        }
        if (workFromNs > knownFromNs) {
            ladder.addNotes("Only the latest posts and completions are kept.");
        }
        steps.removeIf(step -> step.getTimeNs() < knownFromNs);
        if (!about.getSentence().isEmpty()) {
            steps.add(step(about).setFocus(true).build());
        }
        return ladder.setNear(ends.near().toMessage())
                .setFar(ends.far().toMessage())
                .addAllSteps(around())
                .build();
    }

    /** Steps of one instant stand in the order of their kinds, in which one leads to the next. */
    private List<LadderStep> around() {
        steps.sort(Comparator.comparingLong(LadderStep::getTimeNs).thenComparing(LadderStep::getKind));
        int at =
                (int) steps.stream().filter(step -> step.getTimeNs() <= aboutNs).count();
        return steps.subList(Math.max(0, at - MAX_BEFORE), Math.min(steps.size(), at + MAX_AFTER));
    }

    private boolean isWithin(long timeNs) {
        return timeNs >= beginNs && timeNs <= endNs;
    }

    private void addPackets(HeaderHistory.Frames frames, Conversation.End sender, boolean far) {
        if (frames.knownFromNs() > beginNs) {
            knownFromNs = Math.max(knownFromNs, frames.knownFromNs());
        }
        List<Packet> own = frames.packets().stream()
                .filter(packet -> isWithin(packet.timeNs()) && isFrom(sender, packet))
                .toList();
        Map<Packet.Loss, String> reasons = new HashMap<>();
        steps.addAll(PacketSteps.of(own, far, loss -> reasons.computeIfAbsent(loss, any -> reason(loss, sender))));
    }

    /** Many QPs may send datagrams to one. */
    private static boolean isFrom(Conversation.End sender, Packet packet) {
        Opcode opcode = packet.opcode();
        return opcode == null
                || !opcode.has(Opcode.Extension.DETH)
                || sender.qpNumber() == null
                || sender.qpNumber() == packet.first()
                || packet.first() == Mad.GSI_QP;
    }

    /** The journal keeps only some drops. It lends its sentence if all those like this one agree on it. */
    private String reason(Packet.Loss loss, Conversation.End sender) {
        Set<String> sentences = incidents.stream()
                .filter(incident -> incident.getCode().equals(loss.code())
                        && incident.getLink().equals(loss.link())
                        && wasSent(incident, sender))
                .map(IncidentRecord::getSentence)
                .collect(Collectors.toSet());
        return loss.code()
                + (sentences.size() == 1 ? ": " + Iterables.getOnlyElement(sentences) : " on link " + loss.link());
    }

    /** Whether a fault changed or kept a frame of this connection, which its packet does not show. */
    private boolean wasTampered(IncidentRecord incident) {
        return TAMPERING.contains(incident.getCode())
                && (wasSent(incident, ends.near()) || wasSent(incident, ends.far()));
    }

    private boolean wasSent(IncidentRecord drop, Conversation.End sender) {
        Conversation.End receiver = sender.equals(ends.near()) ? ends.far() : ends.near();
        boolean sameQp = drop.hasPeerQpNum()
                ? Objects.equals(receiver.qpNumber(), drop.getPeerQpNum())
                : sender.life() != null && sender.life().facts().getTcpPort() == drop.getTcpPort();
        return sameQp
                && sender.node() != null
                && drop.getSender().equals(sender.node().name());
    }

    private LadderStep.Builder step(IncidentRecord incident) {
        boolean far = incident.getNode().isEmpty()
                ? !wasSent(incident, ends.near()) && wasSent(incident, ends.far())
                : !ends.near().saw(incident) && ends.far().saw(incident);
        // A fatal NAK and the event that follows it have one sentence.
        boolean endsQp = incident.getKind() == IncidentKind.INCIDENT_KIND_ASYNC_ERROR && incident.hasQpNum();
        return LadderStep.newBuilder()
                .setTimeNs(incident.equals(about) ? aboutNs : Evidence.timeNs(incident))
                .setKind(StepKind.STEP_KIND_INCIDENT)
                .setFar(far)
                .setName(incident.getCode())
                .setDetail((endsQp ? "the QP fails, since " : "") + incident.getSentence())
                .setCount(1)
                .setBad(true);
    }

    private void addWork(Conversation.End end, boolean far) {
        if (end.life() == null) {
            return;
        }
        QpWork work = lives.work(end.life());
        if (work.getCut()) {
            workFromNs = Math.max(workFromNs, work.getEvents(0).getTimeNs());
        }
        work.getEventsList().forEach(event -> steps.add(step(event).setFar(far).build()));
    }

    private static LadderStep.Builder step(WorkEvent event) {
        LadderStep.Builder step =
                LadderStep.newBuilder().setTimeNs(event.getTimeNs()).setCount(event.getCount());
        String size = Integer.toUnsignedString(event.getLength()) + " B";
        if (!event.hasStatus()) {
            return step.setKind(StepKind.STEP_KIND_POST)
                    .setName(Words.name(event.getOpcode()))
                    .setDetail(size);
        }
        step.setKind(StepKind.STEP_KIND_COMPLETION);
        return event.getStatus() == WcStatus.WC_STATUS_SUCCESS
                ? step.setName(event.getReceive() ? "RECV" : Words.name(event.getOpcode()))
                        .setDetail(size)
                : step.setName(Words.name(event.getStatus()))
                        .setDetail(event.getReceive() ? "receive queue" : "send queue")
                        .setBad(true);
    }
}
