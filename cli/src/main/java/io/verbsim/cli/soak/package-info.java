/** What {@code verbsim soak} measures, and how it judges that. */
@NullMarked
package io.verbsim.cli.soak;

import org.jspecify.annotations.NullMarked;
