/** Tests of capture, which read its files by the specification and with tshark. */
@NullMarked
package io.verbsim.testkit.capture;

import org.jspecify.annotations.NullMarked;
