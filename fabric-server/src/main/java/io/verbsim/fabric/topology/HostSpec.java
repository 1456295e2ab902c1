package io.verbsim.fabric.topology;

import io.verbsim.wire.LinkLayer;
import org.jspecify.annotations.Nullable;

/**
 * A host of a fabric file. What the file leaves out is null, and is then the agent's choice.
 *
 * @param description what an InfiniBand node calls itself, or empty
 */
public record HostSpec(
        String name,
        @Nullable String device,
        @Nullable LinkLayer linkLayer,
        @Nullable Integer vlan,
        String description) {}
