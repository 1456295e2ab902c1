/** Mixed traffic of which every byte is checked, for {@code workload} and {@code soak}. */
@NullMarked
package io.verbsim.cli.traffic;

import org.jspecify.annotations.NullMarked;
