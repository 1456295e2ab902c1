package io.verbsim.benchmarks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A fabric and its agents, each a process with its default settings. */
final class Servers {
    final String address;
    final List<Process> agents = new ArrayList<>();
    private final Children children;

    Servers(Children children, List<String> devices) throws IOException {
        this.children = children;
        address = Children.await(children.verbsim("fabric --port 0 --link-port 0 --http-port 0"), "grpc=(\\S+)");
        for (String device : devices) {
            String name = "node-" + (char) ('a' + agents.size());
            agents.add(children.verbsim(
                    "agent --port 0 --http-port 0 --name " + name + " --device " + device + " --fabric " + address));
        }
        for (Process agent : agents) {
            Children.await(agent, "^(ready)");
        }
    }

    double perf(String arguments, String key) throws IOException {
        return Children.figure(
                children.verbsim("perf " + arguments + " -D 2 --json --fabric " + address),
                "\"" + key + "\": ([0-9.E]+)");
    }
}
