package io.verbsim.cli.exec;

import com.google.common.base.Splitter;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalSockets;
import io.verbsim.runtime.local.SocketName;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.Member;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

/**
 * A node's device as its agent describes it to processes of the same machine and user.
 *
 * @param sysfs the value of each file, by its path from the root. It is empty if the agent is to be asked each time
 */
record LocalDevice(String socket, Map<String, String> sysfs) {
    private static final Set<String> SERVED = Set.of("mlx4", "hns");
    private static final Pattern PLAIN_PATH = Pattern.compile("\\w+(/\\w+)*");

    /** Asks the agent, or throws an IllegalStateException with one sentence. */
    static LocalDevice of(Member node, String socket, Duration timeout) {
        if (!SERVED.contains(node.getDevice())) {
            throw new IllegalStateException(node.getName() + " has the device " + node.getDevice()
                    + ", and stock programs run only on mlx4 and hns");
        }
        if (SocketName.isInAnotherNamespace(socket)) {
            throw new IllegalStateException(
                    "the agent of " + node.getName() + " is in another network namespace, where this"
                            + " process cannot reach it; start both in the same one");
        }
        if (socket.isEmpty()) {
            throw new IllegalStateException(
                    "the agent of " + node.getName()
                            + " has no socket for stock programs; it needs Linux, and a temporary directory that it can write and run a library from");
        }
        LocalMessage greeting;
        try {
            greeting = LocalSockets.greeting(
                    socket, first -> TimeBase.REAL.await(first, timeout.toNanos(), () -> "the agent's greeting"));
        } catch (IOException e) {
            throw e.getCause() instanceof TimeoutException
                    ? new IllegalStateException("the agent of " + node.getName() + " does not answer", e)
                    : notHere(node);
        }
        String text = greeting.body().toString(StandardCharsets.UTF_8);
        if (greeting.value() != 0) {
            throw new IllegalStateException("cannot use " + node.getName() + ": " + text);
        }
        Map<String, String> sysfs = Splitter.on('\n').withKeyValueSeparator('=').split(text);
        if (!sysfs.keySet().stream().allMatch(PLAIN_PATH.asMatchPredicate())) {
            throw notHere(node);
        }
        return new LocalDevice(socket, sysfs);
    }

    private static IllegalStateException notHere(Member node) {
        return new IllegalStateException(
                "the agent of " + node.getName() + " (" + node.getAgentAddress()
                        + ") is not running on this machine; a stock program must share its machine, or container, and its user");
    }
}
