/** Reasons: why a call was refused, a request failed or a frame was dropped. */
@NullMarked
package io.verbsim.runtime.incident;

import org.jspecify.annotations.NullMarked;
