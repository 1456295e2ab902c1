/** The shape of a fabric as plain values, and the files that describe one. */
@NullMarked
package io.verbsim.fabric.topology;

import org.jspecify.annotations.NullMarked;
