package io.verbsim.benchmarks;

import com.google.common.math.Quantiles;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** The least that a round trip can take: four blocking processes that only copy bytes over three loopback hops. */
public final class Floor {
    private static final int HOPS = 3;
    private static final int MESSAGE_BYTES = 64;
    private static final int TRIPS = 20_000;

    private Floor() {}

    static double medianRoundTripUs(Children children) throws IOException {
        String[] next = {};
        for (int hop = 0; hop < HOPS; hop++) {
            next = new String[] {Children.await(children.java(Floor.class, next), "(\\d+)")};
        }
        double[] us = new double[TRIPS];
        byte[] message = new byte[MESSAGE_BYTES];
        try (Socket first = connect(next[0])) {
            // The first half warms up, and is overwritten.
            for (int trip = 0; trip < 2 * TRIPS; trip++) {
                long startNs = System.nanoTime();
                exchange(first, message);
                us[trip % TRIPS] = (System.nanoTime() - startNs) / 1e3;
            }
        }
        return Quantiles.median().computeInPlace(us);
    }

    /** Prints its port, and passes messages to the port given and back, or without one returns them. */
    public static void main(String[] args) throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket next = args.length == 0 ? null : connect(args[0])) {
            System.out.println(listener.getLocalPort());
            Socket previous = listener.accept();
            previous.setTcpNoDelay(true);
            byte[] message = new byte[MESSAGE_BYTES];
            while (previous.getInputStream().readNBytes(message, 0, MESSAGE_BYTES) == MESSAGE_BYTES) {
                if (next != null) {
                    exchange(next, message);
                }
                previous.getOutputStream().write(message);
            }
        }
    }

    private static void exchange(Socket socket, byte[] message) throws IOException {
        socket.getOutputStream().write(message);
        if (socket.getInputStream().readNBytes(message, 0, MESSAGE_BYTES) != MESSAGE_BYTES) {
            throw new IOException("The chain broke.");
        }
    }

    private static Socket connect(String port) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
        socket.setTcpNoDelay(true);
        return socket;
    }
}
