package io.verbsim.cli;

import java.io.IOException;
import java.io.OutputStream;

/** Runs a command until its standard input ends, as it does when the parent dies, even of SIGKILL. */
final class Tethered {
    private Tethered() {}

    public static void main(String[] args) throws IOException {
        new Thread(() -> Main.main(args), "verbsim").start();
        System.in.transferTo(OutputStream.nullOutputStream());
        System.exit(0);
    }
}
