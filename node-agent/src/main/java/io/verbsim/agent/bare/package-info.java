/** A card with no driver, no program and no memory, for simulations that ask only when data arrives. */
@NullMarked
package io.verbsim.agent.bare;

import org.jspecify.annotations.NullMarked;
