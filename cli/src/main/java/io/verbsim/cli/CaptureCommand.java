package io.verbsim.cli;

import picocli.CommandLine.Command;

@Command(name = "capture")
final class CaptureCommand {}
