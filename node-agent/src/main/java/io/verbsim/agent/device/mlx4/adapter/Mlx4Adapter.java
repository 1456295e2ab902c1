package io.verbsim.agent.device.mlx4.adapter;

import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.DeviceTraits;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.mlx4.format.ArmWord;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.agent.device.mlx4.format.Mlx4Limits;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.device.mlx4.format.SrqLayout;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.LinkLayer;
import java.util.Optional;
import java.util.Set;

/** The card. */
public final class Mlx4Adapter implements Adapter {
    private final Mlx4Config config;

    // One thread runs a node, so one set of working buffers serves all its queues.
    private final WqeReader reader = new WqeReader();
    private final ScatterList list = new ScatterList();

    public Mlx4Adapter(Mlx4Config config) {
        this.config = config;
    }

    @Override
    public DeviceAttr attributes() {
        return Mlx4Limits.ATTRIBUTES;
    }

    @Override
    public DeviceTraits traits() {
        return DeviceTraits.infiniband(
                true, Set.of(LinkLayer.values()), QpLayout.FIRST_ORDINARY_NUMBER, WcStatus.WC_STATUS_LOC_LEN_ERR);
    }

    @Override
    public Optional<UserAbi> userAbi() {
        return Optional.of(new Mlx4UserAbi(config));
    }

    @Override
    public AdapterCq createCq(AddressSpace rings, Layout.OfCq layout) {
        return new Mlx4AdapterCq(rings, (CqLayout) layout);
    }

    @Override
    public AdapterSrq createSrq(AddressSpace rings, Layout.OfSrq layout) {
        return new Mlx4AdapterSrq(rings, (SrqLayout) layout, list);
    }

    @Override
    public AdapterQp createQp(AddressSpace rings, Layout.OfQp layout) {
        return new Mlx4AdapterQp(rings, (QpLayout) layout, reader, list);
    }

    @Override
    public void onDoorbell(int offset, long word, Queues queues) {
        if (offset == QpLayout.DOORBELL) {
            queues.ringQp(QpLayout.qpNumberOf(word), word);
        } else if (offset == ArmWord.DOORBELL) {
            queues.ringCq(ArmWord.cqNumber(word), word);
        }
    }
}
