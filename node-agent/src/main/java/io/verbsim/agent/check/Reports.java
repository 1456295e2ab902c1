package io.verbsim.agent.check;

import io.verbsim.runtime.incident.Caller;
import java.util.List;
import java.util.function.Supplier;

/** Files the findings of one context. A sentence is written only for a finding that is new. */
record Reports(Findings findings, Supplier<Caller> caller) {
    void error(CheckCause cause, Supplier<String> sentence, Finding.Call... calls) {
        add(true, cause, sentence, calls);
    }

    void note(CheckCause cause, Supplier<String> sentence, Finding.Call... calls) {
        add(false, cause, sentence, calls);
    }

    void add(boolean error, CheckCause cause, Supplier<String> sentence, Finding.Call... calls) {
        Caller who = caller.get();
        findings.add(new Finding.Identity(cause, error, who.program(), List.of(calls)), who, sentence);
    }
}
