/** A node agent: one emulated host, wired to its sockets and to the fabric. */
@NullMarked
package io.verbsim.agent;

import org.jspecify.annotations.NullMarked;
