/** What {@code verbsim demo} does with a cluster, through the public SDK alone. */
@NullMarked
package io.verbsim.cli.demo;

import org.jspecify.annotations.NullMarked;
