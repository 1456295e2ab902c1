package io.verbsim.agent.bare;

import io.micrometer.core.instrument.MeterRegistry;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Domain;
import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.memory.Registrar;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.PortSetup;
import io.verbsim.agent.transport.ib.IbPort;
import io.verbsim.agent.uplink.Cables;
import io.verbsim.internal.HostLink;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Bth;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.List;
import java.util.random.RandomGenerator;

/** A port with the InfiniBand transports, and one region that every write comes from and goes to. */
public final class BareCard {
    static final long MAX_MESSAGE_BYTES = 1 << 30;
    private static final int FIRST_QP = 2;
    private static final int QPS = Bth.MULTICAST_QP - FIRST_QP;
    private static final int HOP_LIMIT = 64;

    /** DSCP 26, the usual one for RoCE, is priority 3 with these low bits. */
    private static final int LOW_BITS_OF_CLASS = 0x0a;

    private static final int PRIORITY_SHIFT = 5;

    final Port port;
    final IbPort transports;
    final Domain domain;
    final int key;
    private int qpsMade;

    /** The port is without a link until {@link Port#linkUp}. */
    public BareCard(
            Scheduler scheduler,
            PortAddress address,
            HostLink link,
            boolean carriesPayloads,
            MeterRegistry meters,
            RandomGenerator random,
            IbPort.Views views) {
        KeyTable keys = new KeyTable(scheduler::nowNs, random, KeyScheme.USUAL);
        port = new Port(
                new PortSetup(scheduler, keys, IncidentRecord.Builder::build, meters, MAX_MESSAGE_BYTES, false, 0),
                address);
        port.cable(Cables.of(link));
        transports = new IbPort(
                port, "the card", List.of(WrOpcode.WR_OPCODE_RDMA_WRITE), WcStatus.WC_STATUS_LOC_LEN_ERR, views);
        domain = new Domain(1, new NoMemory(carriesPayloads));
        key = new Registrar(keys)
                .register(domain, 0, MAX_MESSAGE_BYTES, 0, Access.LOCAL_WRITE | Access.REMOTE_WRITE)
                .value();
        // On InfiniBand a switch chooses among equal paths by the QP's number.
        qpsMade = random.nextInt(Character.MAX_VALUE);
    }

    public Port port() {
        return port;
    }

    int nextQpNumber() {
        return FIRST_QP + qpsMade++ % QPS;
    }

    AddressVector pathTo(BareCard other, int priority, int flowLabel) {
        PortAddress to = other.port.address();
        AddressVector path = new AddressVector();
        path.serviceLevel = priority;
        path.lid = to.lid();
        if (to.linkLayer() == LinkLayer.ETHERNET) {
            path.gid(to.gid());
            path.mac = to.mac();
            path.vlan = port.address().vlan();
            path.hopLimit = HOP_LIMIT;
            path.trafficClass = priority << PRIORITY_SHIFT | LOW_BITS_OF_CLASS;
            path.flowLabel = flowLabel;
        }
        return path;
    }
}
