/**
 * The kernel's part of verbs: a node's objects, their limits and owners, QP states and events. It takes every ring by
 * address, and knows neither drivers nor whether its caller is the SDK or a program.
 */
@NullMarked
package io.verbsim.agent.verbs;

import org.jspecify.annotations.NullMarked;
