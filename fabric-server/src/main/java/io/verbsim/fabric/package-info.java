/** The fabric server, which wires membership, forwarding, faults, capture, diagnosis and the relay to one host. */
@NullMarked
package io.verbsim.fabric;

import org.jspecify.annotations.NullMarked;
