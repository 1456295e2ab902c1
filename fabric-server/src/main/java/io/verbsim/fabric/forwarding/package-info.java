/** Carries frames between ports by their own headers, and accounts for each one that it drops. */
@NullMarked
package io.verbsim.fabric.forwarding;

import org.jspecify.annotations.NullMarked;
