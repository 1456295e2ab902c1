/**
 * What libibverbs does inside a program, done in the agent for clients that have no driver: their buffers, their ring
 * memory, the Java drivers, and pushing and counting their completions.
 */
@NullMarked
package io.verbsim.agent.hosted;

import org.jspecify.annotations.NullMarked;
