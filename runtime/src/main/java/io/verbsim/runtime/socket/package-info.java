/** What all TCP ports of a live host share: their kind of socket, and the limits on callers who are not yet known. */
@NullMarked
package io.verbsim.runtime.socket;

import org.jspecify.annotations.NullMarked;
