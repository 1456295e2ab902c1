/** Finds objects by the numbers that a node gives them. */
@NullMarked
package io.verbsim.agent.table;

import org.jspecify.annotations.NullMarked;
