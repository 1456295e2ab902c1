/** The mlx4 card: it reads WQEs and writes CQEs. */
@NullMarked
package io.verbsim.agent.device.mlx4.adapter;

import org.jspecify.annotations.NullMarked;
