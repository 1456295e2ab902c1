package io.verbsim.cli;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The user of the programs under test, who is never root, and a folder that this user can read and write. */
final class Guest {
    static final boolean ANOTHER_USER = System.getProperty("user.name").equals("root");
    private static final int NOBODY = 65_534;

    final Path home;
    private final Processes processes;

    Guest(Processes processes) throws IOException {
        this.processes = processes;
        home = Files.setPosixFilePermissions(
                Files.createTempDirectory("stock"), PosixFilePermissions.fromString("rwxrwxrwx"));
        share(Files.copy(Path.of(Processes.JAR), home.resolve("verbsim.jar")));
    }

    /** The command that runs this one as the guest. */
    static List<String> command(List<String> command) {
        List<String> dropped = new ArrayList<>(List.of("setpriv", "--inh-caps=-all", "--ambient-caps=-all"));
        if (ANOTHER_USER) {
            Collections.addAll(dropped, "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups");
        }
        dropped.addAll(command);
        return dropped;
    }

    /** The checkout may be closed to other users, so they get a copy of the jar. */
    List<String> verbsim(String arguments) {
        List<String> command = Processes.verbsim(arguments);
        Collections.replaceAll(
                command, Processes.JAR, home.resolve("verbsim.jar").toString());
        return command;
    }

    /** Builds one of the programs in {@code src/test/c}, and returns its path. */
    String compile(String compiler, String name, String flags) throws IOException, InterruptedException {
        Path program = home.resolve((compiler + flags).replaceAll("\\W", "")).resolve(name);
        if (!Files.exists(program)) {
            share(Files.createDirectories(program.getParent()));
            String command = compiler
                    + " -Wall -Wextra -Werror -Wno-missing-field-initializers -D_GNU_SOURCE -o \"$0\" src/test/c/"
                    + name + ".c " + flags;
            processes
                    .start(List.of("sh", "-c", command, program.toString()))
                    .finish()
                    .succeeded();
            share(program);
        }
        return program.toString();
    }

    void leave() throws IOException {
        MoreFiles.deleteRecursively(home, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    private static void share(Path file) throws IOException {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }
}
