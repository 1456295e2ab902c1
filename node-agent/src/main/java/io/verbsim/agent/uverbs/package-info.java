/**
 * The kernel's part for stock libibverbs programs. It carries out their commands on the node's verbs objects, with the
 * program's own process as the address space and its own driver at the rings.
 */
@NullMarked
package io.verbsim.agent.uverbs;

import org.jspecify.annotations.NullMarked;
