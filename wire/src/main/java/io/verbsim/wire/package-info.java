/** Packet formats and checksums: flyweights over frames, with no I/O and no protocol state. */
@NullMarked
package io.verbsim.wire;

import org.jspecify.annotations.NullMarked;
