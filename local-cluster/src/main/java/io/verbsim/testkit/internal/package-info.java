/** What the test kit shares with the command line. It is not public API. */
@NullMarked
package io.verbsim.testkit.internal;

import org.jspecify.annotations.NullMarked;
