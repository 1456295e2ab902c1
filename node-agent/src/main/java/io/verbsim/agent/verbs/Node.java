package io.verbsim.agent.verbs;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.util.NetUtil;
import io.verbsim.agent.check.Findings;
import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.adapter.DeviceTraits;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.memory.Pinnable;
import io.verbsim.agent.memory.Quota;
import io.verbsim.agent.memory.Registrar;
import io.verbsim.agent.timing.Timing;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.agent.transport.ib.IbPort;
import io.verbsim.internal.QpLife;
import io.verbsim.internal.QpWork;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.PathMtu;
import io.verbsim.v1.PortAttr;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.Mad;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One host with one device: what all its contexts share. One thread owns it and everything in it. */
public final class Node {
    private static final int MAX_CONTEXTS = 4096;
    public static final int PORT_NUMBER = 1;

    final History history = new History();
    final WorkHistory work = new WorkHistory();
    private static final int MAX_STALLS = 1000;
    private static final int MAX_BUFFERS = 1 << 20;
    private static final int MAX_ADDRESS_HANDLES = 1 << 20;

    final Adapter adapter;
    final DeviceTraits traits;
    final DeviceAttr attributes;
    final Scheduler scheduler;
    final IncidentSink incidents;
    final RandomGenerator random;
    final KeyTable keys;
    final Registrar registrar;
    final Port port;
    final IbPort infiniband;
    final NumberPool bufferNumbers = new NumberPool("buffer", 1, MAX_BUFFERS);
    final NumberPool pdNumbers;
    final NumberPool mrNumbers;
    final NumberPool mwNumbers;
    final NumberPool cqNumbers;
    final NumberPool srqNumbers;
    final NumberPool qpNumbers;
    final NumberPool ahNumbers;
    final NodeLimits limits;
    final Quota memory;

    // Metrics read these two from any thread.
    volatile boolean announcedUp;
    volatile int openContexts;

    /** Null unless the node runs the checker. */
    @Nullable
    Findings findings;

    /** Null unless the contexts and queues that are made now get awkward timing. */
    @Nullable
    Timing timing;

    private final Set<Context> contexts = new LinkedHashSet<>();

    /**
     * The node starts with its port down and without addresses.
     *
     * @param strict whether a device that speaks iWARP refuses RC, as the real one would
     * @throws IllegalArgumentException if the device does not have the link layer
     */
    public Node(
            Adapter adapter,
            LinkLayer linkLayer,
            boolean strict,
            NodeLimits limits,
            Scheduler scheduler,
            RandomGenerator random,
            IncidentSink incidents,
            MeterRegistry meters) {
        DeviceAttr offered = adapter.attributes();
        this.adapter = adapter;
        this.traits = adapter.traits();
        if (!traits.linkLayers().contains(linkLayer)) {
            throw new IllegalArgumentException(offered.getDevice() + " has no "
                    + (linkLayer == LinkLayer.ETHERNET ? "Ethernet" : "InfiniBand") + " port");
        }

        this.attributes = HeapCost.fit(
                        offered.toBuilder().setMaxAh(Math.min(offered.getMaxAh(), MAX_ADDRESS_HANDLES)), limits.heap())
                .addAllTransports(transports(traits, strict))
                .build();
        this.limits = limits;
        this.scheduler = scheduler;
        this.random = random;
        this.incidents = incidents;
        this.memory = new Quota("node", limits.memoryBytes(), null);
        this.keys = new KeyTable(scheduler::nowNs, random, adapter.keyScheme());
        this.registrar = new Registrar(keys);
        this.port = new Port(
                new PortSetup(
                        scheduler,
                        keys,
                        incidents,
                        meters,
                        Integer.toUnsignedLong(attributes.getMaxMsgSz()),
                        attributes.getHasSqd(),
                        limits.minAckTimeout().toNanos()),
                new PortAddress(linkLayer, 0, new Gid(0, 0), 0, 0, 0, 0));
        this.infiniband = new IbPort(
                port,
                attributes.getDevice(),
                attributes.getOperationsList(),
                traits.shortReceive(),
                new IbPort.Views());
        // Where the heap allows fewer, it does the refusing, which leaves some for the next context.
        this.pdNumbers = new NumberPool("PD", 1, traits.lastNumber(), offered.getMaxPd());
        this.mrNumbers = new NumberPool("MR", 1, offered.getMaxMr());
        this.mwNumbers = new NumberPool("memory window", 1, offered.getMaxMw());
        this.cqNumbers = new NumberPool("CQ", 1, offered.getMaxCq());
        this.srqNumbers = new NumberPool("SRQ", 1, offered.getMaxSrq());
        this.qpNumbers = new NumberPool("QP", traits.firstQpNumber(), traits.lastNumber(), offered.getMaxQp());
        this.ahNumbers = new NumberPool("address handle", 1, Math.min(offered.getMaxAh(), MAX_ADDRESS_HANDLES));
    }

    /** The same port and keys, with numbers and memory that no client has. Its one QP is QP 1. */
    private Node(Node shared, Adapter adapter) {
        this.adapter = adapter;
        this.traits = adapter.traits();
        this.attributes = adapter.attributes().toBuilder()
                .addTransports(TransportType.TRANSPORT_TYPE_INFINIBAND)
                .build();
        this.limits = new NodeLimits(
                Long.MAX_VALUE, Long.MAX_VALUE, shared.limits.minAckTimeout(), new HeapShare.Budget(Long.MAX_VALUE));
        this.scheduler = shared.scheduler;
        this.random = shared.random;
        this.incidents = shared.incidents;
        this.memory = new Quota("kernel", limits.memoryBytes(), null);
        this.keys = shared.keys;
        this.registrar = shared.registrar;
        this.port = shared.port;
        this.infiniband = shared.infiniband;
        this.pdNumbers = new NumberPool("PD", 0, 1);
        this.mrNumbers = new NumberPool("MR", 0, 0);
        this.mwNumbers = new NumberPool("memory window", 0, 0);
        this.cqNumbers = new NumberPool("CQ", 0, 1);
        this.srqNumbers = new NumberPool("SRQ", 0, 0);
        this.qpNumbers = new NumberPool("QP", Mad.GSI_QP, 1);
        this.ahNumbers = new NumberPool("address handle", 0, 1);
    }

    /** The node as the kernel has it for QP 1 on an adapter. It takes nothing from the clients' limits. */
    public Node forManagement(Adapter management) {
        return new Node(this, management);
    }

    /**
     * Opens a context on its owner's memory.
     *
     * @param data where regions are registered
     * @param rings where the adapter finds rings, doorbell records and inline data
     */
    public Context open(Context.Listener listener, Pinnable data, AddressSpace rings) {
        if (port.address().ipv4() == 0) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_ENODEV,
                    new Reason(VerbsCause.NOT_JOINED, "the node has not joined a fabric yet, so it has no address"));
        }
        if (contexts.size() >= MAX_CONTEXTS) {
            throw Refused.noMemory(
                    VerbsCause.LIMIT_EXCEEDED, "the node already has the %d contexts that it may have", MAX_CONTEXTS);
        }
        Context context = new Context(this, listener, data, rings);
        contexts.add(context);
        openContexts = contexts.size();
        return context;
    }

    /** Has the contexts that are opened from now on checked. A card for iWARP shares its STags with its driver, so they stay as they are. */
    public void check(Findings findings) {
        this.findings = findings;
        if (!traits.iwarp()) {
            keys.markLkeys();
        }
    }

    public void timing(@Nullable Timing timing) {
        releaseCompletions();
        this.timing = timing;
    }

    public @Nullable Timing timing() {
        return timing;
    }

    /** Writes the completions and raises the events that awkward timing holds back. */
    public void releaseCompletions() {
        if (timing != null) {
            timing.releaseCompletions();
        }
    }

    public List<Context> contexts() {
        return List.copyOf(contexts);
    }

    public boolean runs(TransportType transport) {
        return attributes.getTransportsList().contains(transport);
    }

    public Port port() {
        return port;
    }

    public IncidentSink incidents() {
        return incidents;
    }

    public RandomGenerator random() {
        return random;
    }

    public HeapShare newHeapShare() {
        return new HeapShare(limits.heap());
    }

    /** What one context may allocate in the agent. */
    public Quota newQuota() {
        return new Quota("context", limits.contextMemoryBytes(), memory);
    }

    public NumberPool bufferNumbers() {
        return bufferNumbers;
    }

    public void linkUp(PortAddress address, Link link) {
        port.linkUp(address, link);
        announceState();
    }

    /** The port has already been told by the link itself. */
    public void linkDown() {
        announceState();
    }

    /** The simulated link has gone down or come up. QPs keep their state, as they do when a cable is pulled. */
    public void carrier(boolean up) {
        port.carrier(up);
        announceState();
    }

    public void acknowledgeEach(boolean on) {
        infiniband.acknowledgeEach(on);
    }

    public DeviceAttr queryDevice() {
        return attributes.toBuilder().setNodeGuid(port.address().guid()).build();
    }

    public PortAttr queryPort(int number) {
        Checks.inRange("port_num", number, PORT_NUMBER, PORT_NUMBER);
        PortAddress address = port.address();
        return PortAttr.newBuilder()
                .setState(port.isUp() ? IbPortState.IB_PORT_STATE_ACTIVE : IbPortState.IB_PORT_STATE_DOWN)
                .setMaxMtu(PathMtu.PATH_MTU_4096)
                .setActiveMtu(port.activeMtu())
                .setBitsPerSecond(port.cable().bitsPerSecond())
                .setLinkLayer(
                        address.linkLayer() == LinkLayer.ETHERNET
                                ? PortLinkLayer.PORT_LINK_LAYER_ETHERNET
                                : PortLinkLayer.PORT_LINK_LAYER_INFINIBAND)
                .setMaxMsgSz(attributes.getMaxMsgSz())
                .addAllGids(Collections.nCopies(
                        Paths.gidCount(address), address.gid().toString()))
                .addPkeys(Bth.DEFAULT_PARTITION_KEY)
                .setLid(address.lid())
                .setVlanId(address.vlan())
                .setIp(NetUtil.intToIpAddress(address.ipv4()))
                .build();
    }

    /** The QPs and CQs that are stuck now, and why. */
    public List<IncidentRecord> stalls() {
        return contexts.stream().flatMap(Context::stalls).limit(MAX_STALLS).toList();
    }

    /** Frees the memory of every context. */
    public void close() {
        List.copyOf(contexts).forEach(Context::close);
    }

    /** Refuses a kind of object of which the device allows none. */
    void requireAny(int limit, String objects) {
        if (limit == 0) {
            throw lacks(traits.missingVerb(), objects);
        }
    }

    Refused lacks(ErrorNumber errno, String what) {
        return Refused.of(errno, Reason.of(VerbsCause.NOT_SUPPORTED, "%s has no %s", attributes.getDevice(), what));
    }

    public List<QpLife> lives(Set<Integer> qpNumbers) {
        return history.find(contexts.stream().flatMap(context -> context.qps().all()), qpNumbers);
    }

    /** The latest posts and completions of the QPs that have, or had, these numbers. */
    public List<QpWork> work(Set<Integer> qpNumbers) {
        return work.find(qpNumbers);
    }

    void onClosed(Context context) {
        contexts.remove(context);
        openContexts = contexts.size();
    }

    private static List<TransportType> transports(DeviceTraits traits, boolean strict) {
        if (!traits.iwarp()) {
            return List.of(TransportType.TRANSPORT_TYPE_INFINIBAND);
        }
        return strict
                ? List.of(TransportType.TRANSPORT_TYPE_IWARP)
                : List.of(TransportType.TRANSPORT_TYPE_INFINIBAND, TransportType.TRANSPORT_TYPE_IWARP);
    }

    private void announceState() {
        if (announcedUp == port.isUp()) {
            return;
        }
        announcedUp = port.isUp();
        EventType type = announcedUp ? EventType.EVENT_TYPE_PORT_ACTIVE : EventType.EVENT_TYPE_PORT_ERR;
        Event event = Event.newBuilder().setType(type).setPortNum(PORT_NUMBER).build();
        contexts.forEach(context -> context.events().add(event));
    }
}
