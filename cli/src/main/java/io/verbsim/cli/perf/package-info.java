/** {@code verbsim perf}: the tests of perftest, through the public SDK. */
@NullMarked
package io.verbsim.cli.perf;

import org.jspecify.annotations.NullMarked;
