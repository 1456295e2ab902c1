package io.verbsim.cli.exec;

import com.google.common.base.Strings;
import com.google.common.hash.Hashing;
import io.verbsim.runtime.local.LocalSockets;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The user's own directory for what a program needs on disk. Nobody is left to clean up after a program, so each file
 * or tree is named by its content, and is shared by all runs.
 */
final class Scratch {
    private static final Set<PosixFilePermission> PRIVATE = PosixFilePermissions.fromString("rwx------");

    private static final int READ_ONLY = 0444;
    private static final int RUNNABLE = 0555;

    /** The library takes it to mean that the file's value is the agent's to give. */
    private static final int STICKY = 01000;

    private final Path directory;

    /** Where scratch files go unless another place is named. */
    static Path usual() {
        return Path.of(Objects.requireNonNullElse(
                Strings.emptyToNull(System.getenv("TMPDIR")), System.getProperty("java.io.tmpdir")));
    }

    Scratch(Path parent) throws IOException {
        int user = LocalSockets.ownUser();
        directory = parent.toAbsolutePath().resolve("verbsim-" + Integer.toUnsignedString(user));
        if (!directory.toString().matches("[!-9;-~]+")) {
            throw new IOException("LD_PRELOAD cannot name a file in " + directory + "; set TMPDIR to a plainer path");
        }
        try {
            Files.createDirectory(directory, PosixFilePermissions.asFileAttribute(PRIVATE));
        } catch (FileAlreadyExistsException exists) {
            // A library from a directory that others can write to would let them run code as this user.
            if (!Files.getAttribute(directory, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                            .equals(user)
                    || !Files.getPosixFilePermissions(directory, LinkOption.NOFOLLOW_LINKS)
                            .equals(PRIVATE)) {
                throw new IOException(directory + " is not this user's alone; remove it, or set TMPDIR", exists);
            }
        } catch (IOException e) {
            throw new IOException("cannot make " + directory + "; set TMPDIR to a writable directory", e);
        }
    }

    Path library(byte[] content) throws IOException {
        return write(directory.resolve("libverbsim-" + digest(content) + ".so"), content, READ_ONLY);
    }

    Path executable(String name, byte[] content) throws IOException {
        return write(directory.resolve(name + "-" + digest(content)), content, RUNNABLE);
    }

    Path tree(Map<String, String> files) throws IOException {
        Path root = directory.resolve("tree-" + digest(files.toString().getBytes(StandardCharsets.UTF_8)));

        for (Map.Entry<String, String> file : files.entrySet()) {

            boolean live = file.getValue().isEmpty();
            write(
                    root.resolve(file.getKey()),
                    (live ? "" : file.getValue() + "\n").getBytes(StandardCharsets.UTF_8),
                    live ? READ_ONLY | STICKY : READ_ONLY);
        }
        return root.toRealPath();
    }

    /** A file appears whole, since another run may be about to read it. */
    private Path write(Path file, byte[] content, int mode) throws IOException {
        if (!Files.exists(file)) {
            Files.createDirectories(file.getParent());
            Path draft = Files.write(Files.createTempFile(directory, "draft", ""), content);
            Files.setAttribute(draft, "unix:mode", mode);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        }
        return file;
    }

    /** Only this user writes here, so the hash need not resist an attacker. These two are quick even on a cold JVM. */
    private static String digest(byte[] content) {
        return Hashing.concatenating(Hashing.crc32(), Hashing.crc32c())
                .hashBytes(content)
                .toString();
    }
}
