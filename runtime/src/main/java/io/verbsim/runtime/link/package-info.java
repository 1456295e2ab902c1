/** The cable between an agent and the fabric: whole frames, in order, in batches. */
@NullMarked
package io.verbsim.runtime.link;

import org.jspecify.annotations.NullMarked;
