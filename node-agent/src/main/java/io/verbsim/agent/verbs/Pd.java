package io.verbsim.agent.verbs;

import io.verbsim.agent.memory.Domain;
import io.verbsim.agent.memory.Key;

/** A protection domain. */
record Pd(Domain domain, Key localDma, Users users) {}
