/** Short programs on the public SDK. Each is one file that stands alone, and runs against {@code verbsim up}. */
@NullMarked
package io.verbsim.examples;

import org.jspecify.annotations.NullMarked;
