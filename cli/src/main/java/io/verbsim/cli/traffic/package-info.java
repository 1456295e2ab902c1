/** Mixed traffic of which every byte is checked, for {@code verbsim workload} and {@code verbsim soak}. */
@NullMarked
package io.verbsim.cli.traffic;

import org.jspecify.annotations.NullMarked;
