package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.v1.EventType;
import java.util.ArrayList;
import java.util.List;

/** What a QP has asked of its connection. */
final class StreamLog implements IwarpQp.Stream {
    final List<String> disconnects = new ArrayList<>();
    final List<String> terminates = new ArrayList<>();
    final List<EventType> events = new ArrayList<>();
    int flushes;

    @Override
    public void terminate(int layer, int type, int code) {
        terminates.add(layer + "/" + type + "/" + code);
    }

    @Override
    public void close() {
        disconnects.add("close");
    }

    @Override
    public void abort() {
        disconnects.add("abort");
    }

    @Override
    public void raise(EventType event) {
        events.add(event);
    }

    @Override
    public void onFlushed() {
        flushes++;
    }

    void clear() {
        disconnects.clear();
        terminates.clear();
        events.clear();
    }
}
