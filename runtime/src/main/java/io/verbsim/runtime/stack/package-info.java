/** The stacks of programs' calls, and how they are turned into functions, files and lines. */
@NullMarked
package io.verbsim.runtime.stack;

import org.jspecify.annotations.NullMarked;
