/** The verbs objects of a node, their limits, who owns them, and the rules of the QP state machine. */
@NullMarked
package io.verbsim.agent.verbs;

import org.jspecify.annotations.NullMarked;
