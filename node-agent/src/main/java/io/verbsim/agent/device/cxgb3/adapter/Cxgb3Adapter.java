package io.verbsim.agent.device.cxgb3.adapter;

import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.DeviceTraits;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.CqLayout;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.Doorbell;
import io.verbsim.agent.device.cxgb3.format.PblPool;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.LinkLayer;
import java.util.Set;

/** The card. */
public final class Cxgb3Adapter implements Adapter {
    /** The firmware keeps the numbers below for itself. */
    private static final int FIRST_QP_NUMBER = 32;

    private final CardMemory memory = new CardMemory();

    // One thread runs a node, so one working buffer serves all its queues.
    private final WqeReader reader = new WqeReader(memory);

    /** The card's own memory, as a driver maps it. */
    public AddressSpace memory() {
        return memory;
    }

    @Override
    public DeviceAttr attributes() {
        return Cxgb3Limits.ATTRIBUTES;
    }

    @Override
    public DeviceTraits traits() {
        return new DeviceTraits(
                /* iwarp= */ true,
                /* flushesByItself= */ true,
                Set.of(LinkLayer.ETHERNET),
                FIRST_QP_NUMBER,
                CqEntry.MAX_QP_NUMBER,
                WcStatus.WC_STATUS_LOC_LEN_ERR,
                ErrorNumber.ERROR_NUMBER_EINVAL,
                ErrorNumber.ERROR_NUMBER_ENOSYS);
    }

    @Override
    public KeyScheme keyScheme() {
        return new KeyMirror(new Stags(memory, new PblPool(0)));
    }

    @Override
    public AdapterCq createCq(AddressSpace rings, Layout.OfCq layout) {
        return new Cxgb3AdapterCq(rings, (CqLayout) layout, 0);
    }

    @Override
    public AdapterSrq createSrq(AddressSpace rings, Layout.OfSrq layout) {
        throw Cxgb3Limits.missing("SRQs");
    }

    @Override
    public AdapterQp createQp(AddressSpace rings, Layout.OfQp layout) {
        return new Cxgb3AdapterQp(rings, (QpLayout) layout, reader);
    }

    @Override
    public void onDoorbell(int offset, long word, Queues queues) {
        if (offset == Doorbell.QP) {
            queues.ringQp(Doorbell.queueOf(word), word);
        } else if (offset == Doorbell.CQ) {
            queues.ringCq(Doorbell.queueOf(word), word);
        }
    }
}
