package io.verbsim.agent.device.hns.adapter;

import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.DeviceTraits;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.hns.format.CqLayout;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.HnsLimits;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.device.hns.format.SrqLayout;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.LinkLayer;
import java.util.Optional;
import java.util.Set;

/** The card. It never flushes a failed QP by itself. */
public final class HnsAdapter implements Adapter {
    // One thread runs a node, so one set of working buffers serves all its queues.
    private final WqeReader reader = new WqeReader();
    private final ScatterList list = new ScatterList();

    @Override
    public DeviceAttr attributes() {
        return HnsLimits.ATTRIBUTES;
    }

    @Override
    public DeviceTraits traits() {
        return DeviceTraits.infiniband(
                false, Set.of(LinkLayer.ETHERNET), HnsLimits.FIRST_QP_NUMBER, WcStatus.WC_STATUS_GENERAL_ERR);
    }

    /** A new key is its index in the table, rotated left by 8. */
    @Override
    public KeyScheme keyScheme() {
        return new KeyScheme() {
            @Override
            public int newTag(int proposed) {
                return 0;
            }
        };
    }

    @Override
    public Optional<UserAbi> userAbi() {
        return Optional.of(new HnsUserAbi());
    }

    @Override
    public AdapterCq createCq(AddressSpace rings, Layout.OfCq layout) {
        return new HnsAdapterCq(rings, (CqLayout) layout, 0);
    }

    @Override
    public AdapterSrq createSrq(AddressSpace rings, Layout.OfSrq layout) {
        return new HnsAdapterSrq(rings, (SrqLayout) layout, 0, list);
    }

    @Override
    public AdapterQp createQp(AddressSpace rings, Layout.OfQp layout) {
        return new HnsAdapterQp(rings, (QpLayout) layout, reader, list);
    }

    @Override
    public void onDoorbell(int offset, long word, Queues queues) {
        if (offset != Doorbell.OFFSET) {
            return;
        }
        if (Doorbell.SEND.isCommandOf(word) || Doorbell.RECEIVE.isCommandOf(word)) {
            queues.ringQp(Doorbell.queueOf(word), word);
        } else if (Doorbell.SHARED_RECEIVE.isCommandOf(word)) {
            queues.ringSrq(Doorbell.queueOf(word), word);
        } else {
            queues.ringCq(Doorbell.queueOf(word), word);
        }
    }
}
