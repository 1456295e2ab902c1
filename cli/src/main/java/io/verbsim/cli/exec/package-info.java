/** Turns this process into a stock libibverbs program whose device is a node's. */
@NullMarked
package io.verbsim.cli.exec;

import org.jspecify.annotations.NullMarked;
