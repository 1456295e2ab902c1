/** Address spaces, and the key table that guards every access to data in them. */
@NullMarked
package io.verbsim.agent.memory;

import org.jspecify.annotations.NullMarked;
