/** {@code verbsim flows}: lists of flows, run in virtual time through the transports and the switches. */
@NullMarked
package io.verbsim.cli.flows;

import org.jspecify.annotations.NullMarked;
