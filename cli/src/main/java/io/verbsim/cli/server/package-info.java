/** The commands that run servers: {@code up}, {@code fabric} and {@code agent}. */
@NullMarked
package io.verbsim.cli.server;

import org.jspecify.annotations.NullMarked;
