/** The emulated devices, each a driver and an adapter that share only formats, memory and doorbells. */
@NullMarked
package io.verbsim.agent.device;

import org.jspecify.annotations.NullMarked;
