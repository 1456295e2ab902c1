/** The {@code verbsim} executable: its commands, their flags and their output. */
@NullMarked
package io.verbsim.cli;

import org.jspecify.annotations.NullMarked;
