package io.verbsim.fabric.capture;

import io.netty.buffer.ByteBuf;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Observer;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PauseFrame;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;

/** Writes a pcapng file as the frames come, for a simulation that can wait for the disk. It takes each frame where its way ends, and all PFC frames. */
public final class FileCapture implements Observer {
    private final OutputStream out;
    private final Spool spool;

    public FileCapture(OutputStream out, int snapLength) {
        this.out = out;
        spool = new Spool(snapLength, 0);
    }

    @Override
    public void onFrame(Direction direction, Transit frame) {
        if (direction.to().isHost()) {
            add(direction, frame, "");
        }
    }

    @Override
    public void onDrop(Direction direction, Transit frame, Reason reason, boolean crossed) {
        add(direction, frame, reason.cause().name() + ": " + reason.message());
    }

    @Override
    public void onPause(Direction direction, long timeNs, ByteBuf frame) {
        spool.add(direction, LinkLayer.ETHERNET, timeNs, frame.slice(0, PauseFrame.LENGTH), "");
        drain();
    }

    /** Ends the file, and leaves the stream open. */
    public void finish(long endNs) {
        spool.finish(endNs);
        drain();
    }

    private void add(Direction direction, Transit frame, String comment) {
        spool.add(
                direction,
                frame.linkLayer(),
                frame.timeNs(),
                frame.buffer().slice(frame.offset(), frame.length()),
                comment);
        drain();
    }

    private void drain() {
        try {
            while (!spool.isEmpty()) {
                spool.take().writeTo(out);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write the capture: " + e.getMessage(), e);
        }
    }
}
