/**
 * The InfiniBand transports RC, UC and UD, over RoCEv2 or native links. They are state machines fed with frames,
 * doorbells and timers, and are the same for every device.
 */
@NullMarked
package io.verbsim.agent.transport.ib;

import org.jspecify.annotations.NullMarked;
