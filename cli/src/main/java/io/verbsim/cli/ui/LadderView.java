package io.verbsim.cli.ui;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import com.google.common.collect.Streams;
import io.verbsim.internal.LadderEnd;
import io.verbsim.internal.LadderStep;
import io.verbsim.internal.ReadLadderResponse;
import io.verbsim.runtime.incident.Words;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A ladder diagram as the page gets it. */
record LadderView(End near, End far, List<Step> steps, List<String> notes) {
    record End(
            @Nullable String node,
            @Nullable Integer qpNum,
            @Nullable String owner) {
        static End of(LadderEnd end) {
            return new End(
                    Strings.emptyToNull(end.getNode()),
                    end.hasQpNum() ? end.getQpNum() : null,
                    Strings.emptyToNull(end.getOwner()));
        }
    }

    /** @param offsetNs from the incident that the ladder is about, or if it has none from the last step */
    record Step(
            long offsetNs,
            String kind,
            boolean far,
            String name,
            String detail,
            int count,
            boolean bad,
            boolean again,
            @Nullable String loss,
            boolean focus) {}

    static LadderView of(ReadLadderResponse ladder) {
        List<LadderStep> steps = ladder.getStepsList();
        long originNs = steps.stream()
                .filter(LadderStep::getFocus)
                .findFirst()
                .or(() -> Streams.findLast(steps.stream()))
                .map(LadderStep::getTimeNs)
                .orElse(0L);
        return new LadderView(
                End.of(ladder.getNear()),
                End.of(ladder.getFar()),
                steps.stream()
                        .map(step -> new Step(
                                step.getTimeNs() - originNs,
                                Ascii.toLowerCase(Words.name(step.getKind())),
                                step.getFar(),
                                step.getName(),
                                step.getDetail(),
                                step.getCount(),
                                step.getBad(),
                                step.getAgain(),
                                Strings.emptyToNull(step.getLoss()),
                                step.getFocus()))
                        .toList(),
                ladder.getNotesList());
    }
}
