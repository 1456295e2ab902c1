/** A bounded history of the headers of each connection's latest frames, and of their losses, for ladder diagrams. */
@NullMarked
package io.verbsim.fabric.history;

import org.jspecify.annotations.NullMarked;
