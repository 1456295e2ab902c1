/** The flags that several commands share, and how their values are read. */
@NullMarked
package io.verbsim.cli.options;

import org.jspecify.annotations.NullMarked;
