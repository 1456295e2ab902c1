/** How listings are printed: as tables, or as JSON. */
@NullMarked
package io.verbsim.cli.output;

import org.jspecify.annotations.NullMarked;
