/** Counts that cost the data path one increment, and their way to Prometheus through Micrometer. */
@NullMarked
package io.verbsim.runtime.metrics;

import org.jspecify.annotations.NullMarked;
