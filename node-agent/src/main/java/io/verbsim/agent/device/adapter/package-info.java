/** The card's side of a device, as verbs and the transports see it. An adapter decodes WQEs and encodes CQEs. */
@NullMarked
package io.verbsim.agent.device.adapter;

import org.jspecify.annotations.NullMarked;
