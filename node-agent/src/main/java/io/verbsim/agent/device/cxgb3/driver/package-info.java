/** The cxgb3 driver: it writes WQEs, rings doorbells and reads CQEs. */
@NullMarked
package io.verbsim.agent.device.cxgb3.driver;

import org.jspecify.annotations.NullMarked;
