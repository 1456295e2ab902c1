/**
 * The Mellanox ConnectX-3 Pro. The Mlx4Driver classes write WQEs and read CQEs, the Mlx4Adapter classes do the
 * reverse, and all that they have in common is a layout and the flyweights that name the bytes.
 */
@NullMarked
package io.verbsim.agent.device.mlx4;

import org.jspecify.annotations.NullMarked;
