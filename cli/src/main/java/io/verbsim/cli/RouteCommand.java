package io.verbsim.cli;

import picocli.CommandLine.Command;

@Command(name = "route")
final class RouteCommand {}
