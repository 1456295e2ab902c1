/** Copies of ring entries with their fields named, for people to read. */
@NullMarked
package io.verbsim.agent.device.dump;

import org.jspecify.annotations.NullMarked;
