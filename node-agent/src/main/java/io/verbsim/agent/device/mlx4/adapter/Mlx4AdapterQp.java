package io.verbsim.agent.device.mlx4.adapter;

import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.device.mlx4.format.ReceiveRecord;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.QpState;

/** The hardware end of a QP: it walks the send ring by owner bits, and the receive ring by the doorbell record. */
public final class Mlx4AdapterQp implements AdapterQp {
    private final AddressSpace rings;
    private final QpLayout layout;
    private final WqeReader reader;
    private final ScatterList list;
    private final QpProgress progress;
    private int sendIndex;
    private int recvIndex;

    /** How many receives the record has counted beyond those taken. It is read again only once they are used up. */
    private int receivesKnown;

    public Mlx4AdapterQp(AddressSpace rings, QpLayout layout, WqeReader reader, ScatterList list) {
        this.rings = rings;
        this.layout = layout;
        this.reader = reader;
        this.list = list;
        this.progress = new QpProgress(rings, layout);
    }

    @Override
    public boolean onDoorbell(long word) {
        return (int) word == layout.sendDoorbell();
    }

    @Override
    public void onModified(QpState now) {
        progress.onModified(now);
    }

    @Override
    public void onCompleted(Cqe entry) {
        progress.onCompleted(entry);
    }

    @Override
    public QueueView.OfQp view() {
        return progress;
    }

    @Override
    public boolean nextSend(SendWqe wqe) {
        Ring ring = layout.send();
        // A lap bounds the search, even if a hostile driver keeps adding padding.
        for (int start = sendIndex; sendIndex - start <= ring.slots(); ) {
            int index = sendIndex;
            if (!reader.fetch(rings, layout, index)) {
                return false;
            }
            sendIndex += reader.slots();
            if (!reader.isPadding()) {
                wqe.index = index & QpLayout.COUNTER_MASK;
                reader.decode(rings, layout, index, wqe);
                return true;
            }
        }
        return false;
    }

    @Override
    public boolean nextRecv(RecvWqe wqe) {
        Ring ring = layout.recv();
        if (receivesKnown == 0) {
            receivesKnown = ReceiveRecord.available(rings, layout.recvRecord(), recvIndex, ring.slots());
        }
        if (receivesKnown == 0) {
            return false;
        }
        try {
            list.read(rings, ring.addressOf(recvIndex), layout.maxRecvSge(), wqe.data);
        } catch (MemoryFault fault) {
            return false;
        }
        receivesKnown--;
        wqe.index = recvIndex++ & QpLayout.COUNTER_MASK;
        return true;
    }

    @Override
    public void reset() {
        sendIndex = 0;
        recvIndex = 0;
        receivesKnown = 0;
    }
}
