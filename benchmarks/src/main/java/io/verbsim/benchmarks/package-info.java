/** Measures verbsim beside UCX and bare sockets in one run, since only ratios carry over between machines. */
@NullMarked
package io.verbsim.benchmarks;

import org.jspecify.annotations.NullMarked;
