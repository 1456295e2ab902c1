/** Writes frames in the pcapng format, so that Wireshark decodes them with no settings. */
@NullMarked
package io.verbsim.wire.pcapng;

import org.jspecify.annotations.NullMarked;
