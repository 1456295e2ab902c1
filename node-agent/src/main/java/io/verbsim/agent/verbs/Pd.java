package io.verbsim.agent.verbs;

import io.verbsim.agent.memory.Domain;
import io.verbsim.agent.memory.Key;
import org.jspecify.annotations.Nullable;

/** A protection domain. */
record Pd(Domain domain, @Nullable Key localDma, Users users) {}
