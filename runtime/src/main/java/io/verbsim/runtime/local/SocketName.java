package io.verbsim.runtime.local;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/**
 * The name of an abstract Unix socket, which only processes in its network namespace can reach. The name says where that
 * is, so that a process elsewhere can say why it cannot: {@code verbsim-RANDOM-BOOT-NAMESPACE}.
 */
public final class SocketName {
    private static final int BOOT = 2;
    private static final int NAMESPACE = 3;

    private SocketName() {}

    public static String create(long random) {
        return String.join("-", "verbsim", HexFormat.of().toHexDigits(random), boot(), namespace());
    }

    /** Whether the socket is on this machine, but out of this process's reach. */
    public static boolean isInAnotherNamespace(String name) {
        List<String> parts = Splitter.on('-').splitToList(name);
        return parts.size() == NAMESPACE + 1
                && parts.get(BOOT).equals(boot())
                && !parts.get(NAMESPACE).equals(namespace());
    }

    private static String boot() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).substring(0, 8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String namespace() {
        try {
            return Files.getAttribute(Path.of("/proc/self/ns/net"), "unix:ino").toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
