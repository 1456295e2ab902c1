package io.verbsim.cli.run;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/** Keeps the end of what the programs of a run print, for showing if the run fails. */
final class Recording extends OutputStream {
    private static final int MAX_BYTES = 1 << 20;

    private final Deque<byte[]> lines = new ArrayDeque<>();
    private int bytes;
    private boolean cut;

    @Override
    public void write(int one) {
        write(new byte[] {(byte) one}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] line, int offset, int length) {
        lines.add(Arrays.copyOfRange(line, offset, offset + length));
        for (bytes += length; bytes > MAX_BYTES; cut = true) {
            bytes -= lines.remove().length;
        }
    }

    synchronized void show(PrintStream to) {
        if (cut) {
            to.println("(earlier output is left out)");
        }
        lines.forEach(line -> to.write(line, 0, line.length));
        to.flush();
    }
}
