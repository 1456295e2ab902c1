package io.verbsim.agent.device.hns.adapter;

import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.ScatterList;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.MemoryFault;

/** The hardware end of a QP. It takes a send WQE once the doorbell has counted it. Like a hip08 it does not read the owner bit, which the ibv_wr_* calls of libhns 44 get wrong in the ring's last slot. */
public final class HnsAdapterQp implements AdapterQp {
    private final AddressSpace rings;
    private final QpLayout layout;
    private final WqeReader reader;
    private final ScatterList list;
    private final DoorbellCounter sendHead;
    private final DoorbellCounter recvHead;
    private final QpProgress progress;
    private int sendIndex;
    private int recvIndex;

    public HnsAdapterQp(AddressSpace rings, QpLayout layout, WqeReader reader, ScatterList list) {
        this.rings = rings;
        this.layout = layout;
        this.reader = reader;
        this.list = list;

        this.sendHead = new DoorbellCounter(rings, Doorbell.SEND, Doorbell.NO_RECORD);
        this.recvHead = new DoorbellCounter(rings, Doorbell.RECEIVE, layout.recvRecord());
        this.progress = new QpProgress(rings, layout, sendHead, recvHead);
    }

    @Override
    public QueueView.OfQp view() {
        return progress;
    }

    @Override
    public void onCompleted(Cqe entry) {
        progress.onCompleted(entry);
    }

    @Override
    public boolean onDoorbell(long word) {
        return !recvHead.onDoorbell(word) && sendHead.onDoorbell(word);
    }

    @Override
    public boolean nextSend(SendWqe wqe) {
        try {
            if (sendHead.ahead(sendIndex, layout.send()) == 0) {
                return false;
            }
            long address = layout.send().addressOf(sendIndex);
            rings.prefetch(address, layout.send().end() - address);
            reader.read(rings, layout, sendIndex, wqe);
        } catch (MemoryFault ringIsGone) {
            return false;
        }
        wqe.index = Doorbell.SEND.wrap(sendIndex++);
        return true;
    }

    @Override
    public boolean nextRecv(RecvWqe wqe) {
        Ring ring = layout.recv();
        try {
            if (recvHead.ahead(recvIndex, ring) == 0) {
                return false;
            }
            list.read(rings, ring, recvIndex, wqe.data);
        } catch (MemoryFault ringIsGone) {
            return false;
        }
        wqe.inlineAddress = ring.addressOf(recvIndex);
        wqe.inlineRoom = layout.inlineReceives() ? ring.stride() : 0;
        wqe.index = Doorbell.RECEIVE.wrap(recvIndex++);
        return true;
    }

    @Override
    public void reset() {
        startAt(0, 0);
    }

    public void startAt(int send, int recv) {
        sendIndex = send;
        recvIndex = recv;
        progress.startAt(send, recv);
        sendHead.startAt(send);
        recvHead.startAt(recv);
    }
}
