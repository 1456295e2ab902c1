/** The software side of a device, for clients without a driver. It encodes WQEs and decodes CQEs. */
@NullMarked
package io.verbsim.agent.device.driver;

import org.jspecify.annotations.NullMarked;
