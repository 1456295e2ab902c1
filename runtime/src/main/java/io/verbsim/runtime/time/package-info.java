/** The only source of time and deferred work that the simulator's core sees, live or virtual. */
@NullMarked
package io.verbsim.runtime.time;

import org.jspecify.annotations.NullMarked;
