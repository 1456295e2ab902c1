/** The layouts and flyweights of the Mellanox ConnectX-3 Pro. */
@NullMarked
package io.verbsim.agent.device.mlx4.format;

import org.jspecify.annotations.NullMarked;
