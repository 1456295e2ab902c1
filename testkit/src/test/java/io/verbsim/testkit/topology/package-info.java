/** Clusters that a fabric file shapes, tested through the SDK. */
@NullMarked
package io.verbsim.testkit.topology;

import org.jspecify.annotations.NullMarked;
