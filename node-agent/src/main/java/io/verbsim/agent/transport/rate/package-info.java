/** Congestion control: how fast a QP may send, given the congestion that it has been told of. */
@NullMarked
package io.verbsim.agent.transport.rate;

import org.jspecify.annotations.NullMarked;
