/** Which nodes there are, the addresses they hold, and the fabric's connection to each agent. */
@NullMarked
package io.verbsim.fabric.membership;

import org.jspecify.annotations.NullMarked;
