/** The commands that show a fabric's shape and its paths. */
@NullMarked
package io.verbsim.cli.topology;

import org.jspecify.annotations.NullMarked;
