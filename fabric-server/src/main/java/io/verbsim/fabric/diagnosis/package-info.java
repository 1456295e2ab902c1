/** Answers what is in the cluster, what went wrong in it, and why a request failed. */
@NullMarked
package io.verbsim.fabric.diagnosis;

import org.jspecify.annotations.NullMarked;
