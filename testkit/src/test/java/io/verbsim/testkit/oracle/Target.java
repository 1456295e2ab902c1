package io.verbsim.testkit.oracle;

import io.verbsim.sdk.Errno;
import io.verbsim.testkit.NodeSpec;

/**
 * The nodes on which scenarios are replayed.
 *
 * @param allOperations whether QPs declare all the device's operations, or only those that libibverbs has
 * @param tooManySges the errno of the device's real driver for a list longer than was granted
 * @param tooMuchInline likewise, for more inline data than was granted
 */
record Target(NodeSpec node, boolean allOperations, Errno tooManySges, Errno tooMuchInline) {
    static final Target MLX4 = new Target(NodeSpec.of("mlx4"), false, Errno.ENOMEM, Errno.ENOMEM);
}
