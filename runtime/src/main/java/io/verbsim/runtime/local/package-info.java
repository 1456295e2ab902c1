/** The machine that a live host runs on: its kind of sockets, and the ways to another process on it. */
@NullMarked
package io.verbsim.runtime.local;

import org.jspecify.annotations.NullMarked;
