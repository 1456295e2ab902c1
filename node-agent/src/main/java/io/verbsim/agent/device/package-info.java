/**
 * The seam between verbs, transports and an emulated device. A driver turns requests into WQE bytes and CQE bytes into
 * completions; an adapter does the reverse. The two share only ring memory and doorbells.
 */
@NullMarked
package io.verbsim.agent.device;

import org.jspecify.annotations.NullMarked;
