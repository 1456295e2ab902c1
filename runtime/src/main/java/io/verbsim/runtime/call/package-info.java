/** Bounds what the gRPC calls of a live host can cost it: their number, their bytes in waiting, and their parsing. */
@NullMarked
package io.verbsim.runtime.call;

import org.jspecify.annotations.NullMarked;
