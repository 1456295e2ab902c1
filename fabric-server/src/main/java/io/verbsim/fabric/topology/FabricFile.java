package io.verbsim.fabric.topology;

import java.util.List;

/**
 * A fabric file that has been read and checked.
 *
 * @param faults the entries of its {@code faults} list, which are not this package's to understand
 * @param omissions a clause for each kind of thing in the file that the fabric does not have
 */
public record FabricFile(Topology topology, List<Item> faults, List<String> omissions) {}
