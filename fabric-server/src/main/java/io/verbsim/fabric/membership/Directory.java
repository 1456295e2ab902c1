package io.verbsim.fabric.membership;

import com.google.common.collect.Maps;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.verbsim.fabric.topology.HostSpec;
import io.verbsim.internal.Hello;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The nodes by name and by address. A node that has left keeps its addresses until the fabric is full and a new name
 * needs the room.
 */
public final class Directory {
    public static final int MAX_NODES = 16_384;

    /** 10.0.0.0. A node's number is the rest of its IPv4 address and of its GUID. */
    private static final int NETWORK = 10 << 24;

    /** The EUI-64 form of the MAC that goes with {@link #NETWORK}. */
    private static final long GUID_BASE = 0x0200_0aff_fe00_0000L;

    private final int maxNodes;
    private final TreeMap<String, Node> byName = new TreeMap<>();
    private final Numbering numbers;
    private final Numbering lids;
    private final Set<Node> longestGoneFirst = new LinkedHashSet<>();

    private @Nullable Map<String, HostSpec> allowed;
    private @Nullable Listener listener;

    /** Follows which names there are. */
    public interface Listener {
        void onAdded(Node node);

        void onForgotten(Node node);
    }

    public Directory(int maxNodes) {
        this.maxNodes = maxNodes;
        numbers = new Numbering(maxNodes);
        lids = new Numbering(maxNodes);
    }

    public void listen(Listener listener) {
        this.listener = listener;
    }

    /** Gives these hosts addresses in their order, and refuses all other names from now on. Returns their nodes. */
    public List<Node> admitOnly(List<HostSpec> hosts) {
        List<Node> nodes = new ArrayList<>();
        for (HostSpec host : hosts) {
            Node node = admit(Hello.newBuilder()
                    .setName(host.name())
                    .setLinkLayer(
                            host.linkLayer() == LinkLayer.INFINIBAND
                                    ? PortLinkLayer.PORT_LINK_LAYER_INFINIBAND
                                    : PortLinkLayer.PORT_LINK_LAYER_ETHERNET)
                    .setVlanId(Objects.requireNonNullElse(host.vlan(), 0))
                    .build());
            node.device(Objects.requireNonNullElse(host.device(), ""));
            onLeft(node);
            nodes.add(node);
        }
        allowed = Maps.uniqueIndex(hosts, HostSpec::name);
        return nodes;
    }

    /** Sorted by name. */
    public Collection<Node> nodes() {
        return Collections.unmodifiableCollection(byName.values());
    }

    public @Nullable Node byName(String name) {
        return byName.get(name);
    }

    public @Nullable Node byLid(int lid) {
        return lids.holder(lid);
    }

    /** An IPv4-mapped GID finds a node on either link layer. */
    public @Nullable Node byGid(Gid gid) {
        if (gid.isIpv4()) {
            return numbers.holder(gid.ipv4() - NETWORK);
        }
        Node node = numbers.holder((int) (gid.low() - GUID_BASE));
        return node != null && node.address().gid().equals(gid) ? node : null;
    }

    /** The node of that name, or a refusal that lists some of those there are. */
    public Node require(String name) {
        Node node = byName.get(name);
        if (node == null) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_ENODEV,
                    name.isEmpty()
                            ? Reason.of(MembershipCause.UNKNOWN_NODE, "the call names no node; %s", hint())
                            : Reason.of(MembershipCause.UNKNOWN_NODE, "there is no node '%.80s'; %s", name, hint()));
        }
        return node;
    }

    /** Gives the name its old addresses, else those that it asks for if they are free, else new ones. */
    Node admit(Hello hello) {
        if (allowed != null) {
            HostSpec host = allowed.get(hello.getName());
            if (host == null) {
                throw Refused.invalid(
                        MembershipCause.NOT_IN_TOPOLOGY,
                        "the fabric file has no host named %s; %s",
                        hello.getName(),
                        hint());
            }
            HelloRules.checkAgainst(host, hello);
        }
        Node node = byName.get(hello.getName());
        if (node != null && !longestGoneFirst.remove(node)) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_EADDRINUSE,
                    Reason.of(MembershipCause.NAME_TAKEN, "a live node is already named %s", hello.getName()));
        }
        if (node == null) {
            makeRoom();
            int number = numbers.claim(hello.getPrevious().getIpv4() - NETWORK);
            node = new Node(hello.getName(), PortAddress.ethernet(GUID_BASE + number, NETWORK + number, 0));
            byName.put(node.name(), node);
            numbers.take(number, node);
            if (listener != null) {
                listener.onAdded(node);
            }
        }
        PortAddress old = node.address();
        lids.release(old.lid());
        if (hello.getLinkLayer() == PortLinkLayer.PORT_LINK_LAYER_INFINIBAND) {
            int lid =
                    old.lid() != 0 ? old.lid() : lids.claim(hello.getPrevious().getLid());
            lids.take(lid, node);
            node.address(PortAddress.infiniband(old.guid(), old.ipv4(), lid));
        } else {
            node.address(PortAddress.ethernet(old.guid(), old.ipv4(), hello.getVlanId()));
        }
        return node;
    }

    void onLeft(Node node) {
        node.onLeft();
        longestGoneFirst.add(node);
    }

    private void makeRoom() {
        if (byName.size() < maxNodes) {
            return;
        }
        if (longestGoneFirst.isEmpty()) {
            throw Refused.noMemory(MembershipCause.FABRIC_FULL, "the fabric is full, with %d live nodes", maxNodes);
        }
        Node forgotten = longestGoneFirst.iterator().next();
        longestGoneFirst.remove(forgotten);
        byName.remove(forgotten.name());
        if (listener != null) {
            listener.onForgotten(forgotten);
        }
        numbers.release(forgotten.address().ipv4() - NETWORK);
        lids.release(forgotten.address().lid());
    }

    private String hint() {
        return byName.isEmpty() ? "no node has joined" : "the fabric has " + Words.some(byName.keySet());
    }

    /** The numbers from 1 to a limit, and who holds each. */
    private static final class Numbering {
        private static final int BLOCK = 256;

        private final int limit;
        private final IntObjectMap<Node> holders = new IntObjectHashMap<>();
        private final BitSet taken = new BitSet();
        private int firstNew = 1;

        Numbering(int limit) {
            this.limit = limit;
        }

        @Nullable
        Node holder(int number) {
            return holders.get(number);
        }

        /**
         * A node that had a number shows that the fabric was restarted. Its neighbours may yet come back for theirs, so
         * new numbers then start in the next block, while there is one.
         */
        int claim(int previous) {
            if (previous >= 1 && previous <= limit && !taken.get(previous)) {
                firstNew = Math.max(firstNew, (previous / BLOCK + 1) * BLOCK + 1);
                return previous;
            }
            int next = taken.nextClearBit(firstNew);
            return next <= limit ? next : taken.nextClearBit(1);
        }

        void take(int number, Node node) {
            holders.put(number, node);
            taken.set(number);
        }

        void release(int number) {
            holders.remove(number);
            taken.clear(number);
        }
    }
}
