/** The mlx4 driver: it writes WQEs, rings doorbells and reads CQEs. */
@NullMarked
package io.verbsim.agent.device.mlx4.driver;

import org.jspecify.annotations.NullMarked;
