package io.verbsim.internal.security;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;

/** A small text file whose content no complaint repeats. Its kind is such as "token" or "key". */
record SecretFile(String kind, Path path) {
    private static final int MAX_BYTES = 1 << 20;

    String text() {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(path)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (NoSuchFileException e) {
            throw bad("does not exist");
        } catch (AccessDeniedException e) {
            throw bad("cannot be read: Permission denied");
        } catch (FileSystemException e) {
            throw bad("cannot be read: " + e.getReason());
        } catch (IOException e) {
            throw bad("cannot be read: " + Objects.requireNonNullElse(e.getMessage(), e.toString()));
        }
        if (bytes.length > MAX_BYTES) {
            throw bad("is larger than 1 MiB");
        }
        // Windows PowerShell writes UTF-16, whose byte order mark starts with a byte that UTF-8 never has.
        boolean wide = bytes.length > 0 && Byte.toUnsignedInt(bytes[0]) >= 0xfe;
        return new String(bytes, wide ? UTF_16 : UTF_8).replace("\uFEFF", "");
    }

    /** What was given as the path of a token or a key may be the secret itself, unless it leads somewhere. */
    String subject() {
        boolean isPath = Files.exists(path)
                || (path.getNameCount() > 1 && Files.isDirectory(Objects.requireNonNull(path.getParent())));
        return isPath || !Set.of("token", "key").contains(kind)
                ? "The " + kind + " file " + path
                : "The " + kind + " file, whose name is not shown in case it is the " + kind + " itself,";
    }

    IllegalArgumentException bad(String predicate) {
        return new IllegalArgumentException(subject() + " " + predicate + ".");
    }
}
