package io.verbsim.agent.device.mlx4.format;

/**
 * What firmware and the kernel settle for a card before any queue is made.
 *
 * @param port the number of the one port in use
 * @param cqeSize 32 or 64
 * @param timestamps whether CQEs carry the time
 * @param ipBasedGids whether Ethernet GIDs are IP addresses (RoCEv2), rather than made from MACs (RoCE v1)
 * @param checksumOffload whether UD QPs take and report the IP checksum flags
 */
public record Mlx4Config(int port, int cqeSize, boolean timestamps, boolean ipBasedGids, boolean checksumOffload) {
    public static final Mlx4Config CONNECTX_3_PRO = new Mlx4Config(1, CqEntry.LENGTH, true, true, false);
}
