/** The hns driver: it writes WQEs, rings doorbells and reads CQEs. */
@NullMarked
package io.verbsim.agent.device.hns.driver;

import org.jspecify.annotations.NullMarked;
