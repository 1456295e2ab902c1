package io.verbsim.fabric.topology;

import java.util.List;

/**
 * A fabric file that has been read and checked.
 *
 * @param faults the entries of its {@code faults} list, which are not this package's to understand
 */
public record FabricFile(Topology topology, List<Item> faults) {}
