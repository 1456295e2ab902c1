package io.verbsim.cli.deploy;

import com.google.common.collect.ImmutableList;
import io.verbsim.cli.Processes;
import io.verbsim.cli.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Hosts on a bridge, each a network namespace. The bridge is in a namespace too, so that nothing here can reach the
 * machine's own network, or meet its ports.
 */
final class Network {
    private static final String SUBNET = "172.18.0.";

    /** A network namespace, which lasts as long as the process that holds it. */
    record Host(long holder, String ip, Path names) {
        List<String> command(List<String> command) {
            return ImmutableList.<String>builder()
                    .add("nsenter", "--target=" + holder, "--user", "--net", "--preserve-credentials")
                    .addAll(command)
                    .build();
        }
    }

    private final Processes processes;
    private final Path directory;
    private final Path names;
    private final Map<String, String> addresses = new HashMap<>(Map.of("localhost", "127.0.0.1"));
    private final Host bridge;
    private int hosts = 1;

    Network(Processes processes, Path directory) throws IOException, InterruptedException {
        this.processes = processes;
        this.directory = directory;
        processes.require("unshare", "--map-root-user", "--net", "ip", "link", "add", "bridge0", "type", "bridge");
        names = Files.createTempFile(directory, "hosts", "");
        bridge = hold(List.of("unshare", "--map-root-user", "--net"), SUBNET + hosts, names);
        run(bridge, "ip link add bridge0 up type bridge; ip address add " + bridge.ip + "/24 dev bridge0");
    }

    /** Where the container engine or the kubelet stands. */
    Host bridge() {
        return bridge;
    }

    Host attach() throws IOException, InterruptedException {
        hosts++;
        Host host = hold(bridge.command(List.of("unshare", "--net")), SUBNET + hosts, names);
        run(bridge, "ip link add veth%d up master bridge0 type veth peer eth0 netns %d".formatted(hosts, host.holder));
        run(host, "ip address add " + host.ip + "/24 dev eth0; ip link set eth0 up");
        return host;
    }

    /** From now on, every attached host finds this one by the name. */
    void name(String name, Host host) throws IOException {
        addresses.put(name, host.ip);
        Files.writeString(
                names,
                addresses.entrySet().stream()
                        .map(entry -> entry.getValue() + " " + entry.getKey() + "\n")
                        .collect(Collectors.joining()));
    }

    /** A host that has only its loopback interface, and can resolve no name. */
    Host outside() throws IOException, InterruptedException {
        Path noNames = Files.createTempFile(directory, "hosts", "");
        return hold(bridge.command(List.of("unshare", "--net")), "127.0.0.1", noNames);
    }

    /** Carries connections to a loopback port of one host on to an address, which another host dials. */
    void forward(Host listening, int port, Host dialling, String address) throws IOException, InterruptedException {
        processes.require("socat", "-V");
        Path socket = directory.resolve(listening.holder + "-" + port);
        relay(dialling, "UNIX-LISTEN:" + socket + ",fork", "TCP:" + address + ",nodelay");
        relay(listening, "TCP-LISTEN:" + port + ",bind=127.0.0.1,nodelay,fork", "UNIX-CONNECT:" + socket);
    }

    private void relay(Host host, String from, String to) throws IOException, InterruptedException {
        String script = "exec socat -d -d -b 262144 \"$@\" 2>&1";
        Running socat = processes.start(host.command(List.of("sh", "-c", script, "sh", from, to)));
        // Its first notice is that it listens.
        socat.awaitLine("");
    }

    private Host hold(List<String> unshare, String ip, Path hostsFile) throws IOException, InterruptedException {
        Running holder = processes.start(ImmutableList.<String>builder()
                .addAll(unshare)
                .add("sh", "-ec", "ip link set lo up; echo made; exec cat")
                .build());
        holder.awaitLine("made");
        return new Host(holder.handle().pid(), ip, hostsFile);
    }

    private void run(Host host, String script) throws IOException, InterruptedException {
        processes.start(host.command(List.of("sh", "-ec", script))).finish().succeeded();
    }
}
