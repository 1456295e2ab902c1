/** Faults: which frames they pick, and what they do to them. */
@NullMarked
package io.verbsim.fabric.fault;

import org.jspecify.annotations.NullMarked;
