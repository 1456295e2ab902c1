/** The ways to another process on a live host's machine: a Unix socket, and its memory. */
@NullMarked
package io.verbsim.runtime.local;

import org.jspecify.annotations.NullMarked;
