package io.verbsim.cli.exec;

import com.google.common.base.Splitter;
import io.verbsim.cli.output.Shell;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A script that MPI launchers call as they would rsh, and that runs the command on the node that it names. */
final class RemoteShell {
    private RemoteShell() {}

    /** It runs the verbsim that this JVM does. The cluster's address and token reach it in variables. */
    static String script() {
        String classPath = Splitter.on(File.pathSeparatorChar)
                .splitToStream(System.getProperty("java.class.path"))
                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                .collect(Collectors.joining(File.pathSeparator));
        String java = Stream.of(
                        Stream.of(Path.of(System.getProperty("java.home"), "bin", "java")
                                .toString()),
                        ManagementFactory.getRuntimeMXBean().getInputArguments().stream(),
                        Stream.of("-cp", classPath, "io.verbsim.cli.Main"))
                .flatMap(words -> words)
                .map(Shell::word)
                .collect(Collectors.joining(" "));
        return """
                #!/bin/sh
                while [ "${1#-}" != "$1" ]; do shift; done
                node=$1
                shift
                exec %s exec --node "$node" -- sh -c "$*"
                """.formatted(java);
    }
}
