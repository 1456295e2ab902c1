/** The local socket at which stock programs reach their node, and the look-ups of hosts that they make there. */
@NullMarked
package io.verbsim.agent.programs;

import org.jspecify.annotations.NullMarked;
