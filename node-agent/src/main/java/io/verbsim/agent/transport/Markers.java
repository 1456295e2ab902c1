package io.verbsim.agent.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Marker;
import io.verbsim.wire.Frame;
import io.verbsim.wire.iwarp.TcpFrame;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sends a port's {@linkplain Marker markers} and echoes, and knows who waits for each echo. */
final class Markers {
    private final ByteBuf frame = Unpooled.buffer(Frame.MAX_OVERHEAD + TcpFrame.MAX_OVERHEAD);
    private final Map<Long, Runnable> awaited = new LinkedHashMap<>();
    private @Nullable Link link;
    private long sent;

    /** Null while there is none. No echo comes from an earlier link, so those who wait for one stop waiting. */
    void use(@Nullable Link link) {
        this.link = link;
        List<Runnable> lost = List.copyOf(awaited.values());
        awaited.clear();
        lost.forEach(Runnable::run);
    }

    void send(Port.Sender sender, long timeoutNs, Runnable onEcho) {
        if (link == null) {
            onEcho.run();
        } else {
            awaited.put(++sent, onEcho);
            link.send(new Marker(sent, timeoutNs, false), frame, 0, sender.writeEmptyFrame(frame));
        }
    }

    /** With a sender, the echo takes the path of that sender's frames. */
    void echo(long id, Port.@Nullable Sender sender) {
        if (link != null) {
            link.send(Marker.echo(id), frame, 0, sender == null ? 0 : sender.writeEmptyFrame(frame));
        }
    }

    void onEcho(long id) {
        Runnable onEcho = awaited.remove(id);
        if (onEcho != null) {
            onEcho.run();
        }
    }
}
