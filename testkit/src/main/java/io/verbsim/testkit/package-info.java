/**
 * A whole cluster inside one JVM, in real or virtual time, behind the ordinary SDK. Start at {@link
 * io.verbsim.testkit.WithCluster} with JUnit 5, or else at {@link io.verbsim.testkit.TestCluster}.
 */
@NullMarked
package io.verbsim.testkit;

import org.jspecify.annotations.NullMarked;
