package io.verbsim.agent.cm;

import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.SetMultimap;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;
import java.util.Objects;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Which ports of the node are bound, by the rules of rdma_bind_addr and rdma_listen. */
public final class Ports {
    public static final int EADDRNOTAVAIL = 99;

    private static final int FIRST_EPHEMERAL = 32_768;
    private static final int LAST_EPHEMERAL = 60_999;

    /** The IP versions that a binding takes for itself. A node has only an IPv4 address. */
    public enum Families {
        IPV4,
        IPV6,
        BOTH
    }

    /** One holder of a port. */
    public static final class Binding {
        private final Service service;
        private final Families families;
        private final boolean wildcard;
        private boolean shared;
        private @Nullable CmListener listener;

        private Binding(Service service, Families families, boolean wildcard, boolean shared) {
            this.service = service;
            this.families = families;
            this.wildcard = wildcard;
            this.shared = shared;
        }

        public Service service() {
            return service;
        }

        /** Lets others that ask the same bind the port too, until one of them listens. */
        public void share() {
            shared = true;
        }

        private boolean overlaps(Binding other) {
            return families == other.families || families == Families.BOTH || other.families == Families.BOTH;
        }
    }

    private final SetMultimap<Long, Binding> bindings =
            MultimapBuilder.hashKeys().linkedHashSetValues(1).build();
    private int lastEphemeral;

    Ports(RandomGenerator random) {
        lastEphemeral = random.nextInt(FIRST_EPHEMERAL, LAST_EPHEMERAL);
    }

    /** Port zero picks a free one. Throws {@link Refused} if the port is taken. */
    public Binding bind(Service asked, Families families, boolean wildcard, boolean shared) {
        Binding binding = new Binding(asked.port() == 0 ? ephemeral(asked) : asked, families, wildcard, shared);
        requireFree(binding, shared);
        bindings.put(binding.service.id(), binding);
        return binding;
    }

    public void listen(Binding binding, CmListener listener) {
        requireFree(binding, false);
        binding.shared = false;
        binding.listener = listener;
    }

    public void release(Binding binding) {
        bindings.remove(binding.service.id(), binding);
    }

    public boolean isBound(Service service) {
        return bindings.containsKey(service.id());
    }

    @Nullable
    CmListener listener(Service asked) {
        return bindings.get(asked.id()).stream()
                .filter(binding -> binding.service.equals(asked) && binding.families != Families.IPV6)
                .map(binding -> binding.listener)
                .filter(Objects::nonNull)
                .findAny()
                .orElse(null);
    }

    /** A node has fewer ids than there are ephemeral ports, so one is always free. */
    Service ephemeral(Service asked) {
        do {
            lastEphemeral = lastEphemeral == LAST_EPHEMERAL ? FIRST_EPHEMERAL : lastEphemeral + 1;
        } while (isBound(asked.at(lastEphemeral)));
        return asked.at(lastEphemeral);
    }

    private void requireFree(Binding binding, boolean shared) {
        for (Binding other : bindings.get(binding.service.id())) {
            if (other != binding && !(shared && other.shared) && binding.overlaps(other)) {
                throw Refused.withErrno(
                        binding.wildcard || other.wildcard ? EADDRNOTAVAIL : ErrorNumber.ERROR_NUMBER_EADDRINUSE_VALUE,
                        inUse(binding.service.port()));
            }
        }
    }

    public static Reason inUse(int port) {
        return Reason.of(CmCause.PORT_IN_USE, "the node already has a listener or another id at port %d", port);
    }
}
