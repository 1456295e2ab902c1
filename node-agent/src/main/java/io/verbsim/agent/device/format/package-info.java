/** What both halves of every device use: where rings lie, how they are sized, and doorbells. */
@NullMarked
package io.verbsim.agent.device.format;

import org.jspecify.annotations.NullMarked;
