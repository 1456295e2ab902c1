/** Streams the frames on the links to readers, as pcapng. */
@NullMarked
package io.verbsim.fabric.capture;

import org.jspecify.annotations.NullMarked;
