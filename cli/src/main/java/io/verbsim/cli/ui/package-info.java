/** The web page of a fabric, and the report that shows the same views from a file. The page itself is in src/main/web. */
@NullMarked
package io.verbsim.cli.ui;

import org.jspecify.annotations.NullMarked;
