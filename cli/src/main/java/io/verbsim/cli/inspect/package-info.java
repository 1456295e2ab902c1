/** The commands that look into a running cluster, and change nothing. */
@NullMarked
package io.verbsim.cli.inspect;

import org.jspecify.annotations.NullMarked;
