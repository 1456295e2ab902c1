package io.verbsim.cli.exec;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import io.verbsim.v1.Member;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The variables that put a process and its children on a node. */
final class Environment {
    /** The library takes the node from the one with the highest number. */
    private static final Pattern NODE_VARIABLE = Pattern.compile("VERBSIM_ON_([0-9]{1,9})");

    private static final Pattern OWN_LIBRARY = Pattern.compile(".*/libverbsim-[0-9a-f]+\\.so");

    private final Map<String, String> inherited;
    private final Map<String, String> added = new LinkedHashMap<>();

    Environment(Map<String, String> inherited) {
        this.inherited = inherited;
    }

    /** The loopback address is where the node's sockets are really bound. */
    void placeOn(Member node, String loopback, LocalDevice device, Scratch scratch, Path library) throws IOException {
        Map<String, String> files = new LinkedHashMap<>(device.sysfs());
        files.put("etc/hostname", node.getName());
        files.put("proc/sys/kernel/hostname", node.getName());
        // UCX and others take two processes with one boot id for neighbours, and use shared memory between them.
        // It must be the same in every run, or each would leave a tree of its own behind.
        files.put(
                "proc/sys/kernel/random/boot_id",
                new UUID(
                                0,
                                Hashing.murmur3_128()
                                        .hashUnencodedChars(node.getName())
                                        .asLong())
                        .toString());
        int depth = inherited.keySet().stream()
                .map(NODE_VARIABLE::matcher)
                .filter(Matcher::matches)
                .mapToInt(name -> Integer.parseInt(name.group(1)))
                .max()
                .orElse(0);
        added.put(
                "VERBSIM_ON_" + (depth + 1),
                String.join(
                        ",",
                        node.getName(),
                        node.getIp(),
                        loopback,
                        device.socket(),
                        scratch.tree(files).toString()));
        Stream<String> others = Splitter.onPattern("[: ]")
                .omitEmptyStrings()
                .splitToStream(inherited.getOrDefault("LD_PRELOAD", ""))
                .filter(OWN_LIBRARY.asMatchPredicate().negate());
        added.put(
                "LD_PRELOAD",
                Stream.concat(others, Stream.of(library.toString())).collect(Collectors.joining(":")));
        // A sanitizer's runtime insists on being the first library, unless it is told not to look.
        added.put(
                "ASAN_OPTIONS",
                Joiner.on(':').skipNulls().join("verify_asan_link_order=0", inherited.get("ASAN_OPTIONS")));
    }

    /** Has MPI start its ranks through the remote shell, and send over the device. What the user has set stays. */
    void prepareMpi(String shell) {
        offer(Map.of("OMPI_MCA_plm_rsh_agent", shell, "PRTE_MCA_plm_ssh_agent", shell));
        offer(Map.of("HYDRA_LAUNCHER", "rsh", "HYDRA_LAUNCHER_EXEC", shell));
        offer(Map.of("I_MPI_HYDRA_BOOTSTRAP", "rsh", "I_MPI_HYDRA_BOOTSTRAP_EXEC", shell));
        // Debian turns Open MPI's UCX off, and Open MPI would pass over a card that is not one of NVIDIA's newer ones.
        if (!inherited.containsKey("OMPI_MCA_btl") && !inherited.containsKey("OMPI_MCA_mtl")) {
            offer(Map.of("OMPI_MCA_pml", "ucx"));
            offer(Map.of("OMPI_MCA_osc", "ucx,sm"));
        }
        offer(Map.of("OMPI_MCA_opal_common_ucx_tls", "any"));
        offer(Map.of("OMPI_MCA_opal_common_ucx_devices", "any"));
        // All nodes have the same cores, so each one's first rank would be bound to the same.
        offer(Map.of("OMPI_MCA_hwloc_base_binding_policy", "none", "PRTE_MCA_hwloc_default_binding_policy", "none"));
        // UCX would send part of each large message over the machine's own interfaces.
        offer(Map.of("UCX_TLS", "^tcp"));
        // UCX reads a datagram's IP version from wc.sl, where only mlx5 puts it. On other cards it would drop them all.
        offer(Map.of("UCX_UD_ETH_DGID_CHECK", "n"));
        // Its strong fence reads with a key that only mlx5 has. Versions without that setting would warn of the
        // variable.
        offer(Map.of("UCX_FENCE_MODE", "weak"));
        if (inherited.keySet().stream().noneMatch(name -> name.startsWith("UCX_"))) {
            added.put("UCX_WARN_UNUSED_ENV_VARS", "n");
        }
    }

    Map<String, String> added() {
        return added;
    }

    /** The variables belong together, so none is set if the user has set one. */
    private void offer(Map<String, String> variables) {
        if (variables.keySet().stream().noneMatch(inherited::containsKey)) {
            added.putAll(variables);
        }
    }
}
