/**
 * The HiSilicon hip08. The HnsDriver classes write WQEs and read CQEs, the HnsAdapter classes do the reverse, and all
 * that they have in common is a layout and the flyweights that name the bytes. Integers are little-endian.
 */
@NullMarked
package io.verbsim.agent.device.hns;

import org.jspecify.annotations.NullMarked;
