package io.verbsim.agent.transport.ib;

import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.rate.CongestionControl;
import io.verbsim.agent.transport.rate.RateControl;
import io.verbsim.runtime.link.Pace;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Cnp;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.Opcode;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** One QP's part in congestion control: it answers marked packets with CNPs, and holds its own data to the rate that CNPs leave it. */
final class Throttle {
    private static final double BIT_NANOSECONDS_PER_BYTE = Byte.SIZE * 1e9;

    private final CongestionControl control;
    private final IbPort port;
    private final Scheduler scheduler;
    private final Timer timer;

    /** Null until the first CNP, up to which the QP sends at the rate of its link. */
    private @Nullable RateControl rate;

    private long nextPacketNs;
    private long nextCnpNs;

    Throttle(CongestionControl control, IbPort port, Runnable onReady) {
        this.control = control;
        this.port = port;
        scheduler = port.setup.scheduler();
        timer = new Timer(scheduler, onReady);
    }

    /** A marked packet has come to the QP from another. */
    void onMarked(Frame marked, int ownQp, int otherQp) {
        long nowNs = scheduler.nowNs();
        if (nowNs < nextCnpNs) {
            return;
        }
        nextCnpNs = nowNs + control.cnpGapNs();
        AddressVector back = Routes.replyTo(marked);
        back.mac = marked.ethernet().source();
        back.vlan = marked.ethernet().vlan();
        back.hopLimit = marked.ip().timeToLive();
        back.trafficClass = control.cnpDscp() << Ipv4.DSCP_SHIFT | Ipv4.ECN_CAPABLE;
        back.serviceLevel = control.cnpVlanPriority();
        Frame cnp = port.begin(back, ownQp, otherQp, Opcode.RC_SEND_ONLY, Cnp.PAYLOAD_LENGTH);
        Cnp.convert(cnp);
        port.send(cnp);
        port.physical.stats().count(Stat.NP_CNP_SENT);
    }

    void onCnp() {
        rate = rate == null ? control.algorithm().get() : rate;
        rate.onCongestion(scheduler.nowNs());
    }

    /** The frame is about to be sent. */
    void onData(Frame frame) {
        frame.ip().ecn(Ipv4.ECN_CAPABLE);
        if (rate != null) {
            long nowNs = scheduler.nowNs();
            nextPacketNs = Math.max(nextPacketNs, nowNs)
                    + (long) (Pace.wireBytes(true, frame.length())
                            * BIT_NANOSECONDS_PER_BYTE
                            / rate.bitsPerSecond(nowNs));
        }
    }

    /** Whether it is too soon for more data. If so, the callback follows when it is time. */
    boolean holdsBack() {
        long leadNs = port.physical.pacer().leadNs();
        long waitNs = rate == null ? 0 : nextPacketNs - scheduler.nowNs() - 2 * leadNs;
        if (waitNs > 0 && !timer.running()) {
            timer.start(waitNs + leadNs);
        }
        return waitNs > 0;
    }

    OptionalDouble bitsPerSecond() {
        return rate == null ? OptionalDouble.empty() : OptionalDouble.of(rate.bitsPerSecond(scheduler.nowNs()));
    }

    void close() {
        timer.close();
    }
}
