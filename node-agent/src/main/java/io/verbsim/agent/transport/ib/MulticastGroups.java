package io.verbsim.agent.transport.ib;

import io.verbsim.wire.Gid;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which UD QPs of a port are attached to which groups. The fabric floods, and the port filters. */
public final class MulticastGroups {
    private final Map<Gid, List<IbQp>> groups = new HashMap<>();

    public int count() {
        return groups.size();
    }

    public List<IbQp> members(Gid group) {
        return groups.getOrDefault(group, List.of());
    }

    public void attach(Gid group, IbQp qp) {
        groups.computeIfAbsent(group, unused -> new ArrayList<>()).add(qp);
    }

    public void detach(Gid group, IbQp qp) {
        groups.computeIfPresent(group, (unused, members) -> members.remove(qp) && members.isEmpty() ? null : members);
    }
}
