/** How this process stops, and the servers that it starts as processes of their own. */
@NullMarked
package io.verbsim.cli.process;

import org.jspecify.annotations.NullMarked;
