/** The layouts and flyweights of the HiSilicon hip08. Integers are little-endian. */
@NullMarked
package io.verbsim.agent.device.hns.format;

import org.jspecify.annotations.NullMarked;
