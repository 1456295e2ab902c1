package io.verbsim.cli;

import picocli.CommandLine.Command;

@Command(name = "topology")
final class TopologyCommand {}
