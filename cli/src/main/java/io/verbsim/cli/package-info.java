/** The {@code verbsim} executable: the list of its commands, what they all share, and those that start it again. */
@NullMarked
package io.verbsim.cli;

import org.jspecify.annotations.NullMarked;
