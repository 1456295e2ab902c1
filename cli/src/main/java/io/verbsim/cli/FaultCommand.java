package io.verbsim.cli;

import picocli.CommandLine.Command;

@Command(name = "fault")
final class FaultCommand {}
