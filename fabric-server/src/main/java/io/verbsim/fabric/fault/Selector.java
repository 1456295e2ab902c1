package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Transit;

/** Picks frames. */
interface Selector {
    boolean matches(Direction direction, Transit frame, Packet packet);
}
