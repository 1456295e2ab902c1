/** The command that tests stock programs on a cluster of its own. */
@NullMarked
package io.verbsim.cli.run;

import org.jspecify.annotations.NullMarked;
