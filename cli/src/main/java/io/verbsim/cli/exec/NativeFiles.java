package io.verbsim.cli.exec;

import com.google.common.io.Resources;
import java.io.IOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** The files that stock programs need on disk: the preload library, the keeper of {@code run}, and the remote shell of MPI. */
public final class NativeFiles {
    private static final String LIBRARY = "libverbsim-" + System.getProperty("os.arch") + ".so";

    final Scratch scratch;
    final Path library;
    final Path remoteShell;
    public final Path keeper;

    public NativeFiles() throws IOException {
        this(Scratch.usual());
    }

    /** Keeps them below the directory. Throws an IllegalStateException with one sentence if stock programs cannot run here. */
    public NativeFiles(Path directory) throws IOException {
        if (!System.getProperty("os.name").equals("Linux")) {
            throw new IllegalStateException("stock programs run only on Linux");
        }
        byte[] code = read(LIBRARY);
        scratch = new Scratch(directory);
        library = scratch.library(code);
        keeper = scratch.executable("keeper", read(LIBRARY + ".keeper"));
        remoteShell = scratch.executable("on-node", RemoteShell.script().getBytes(StandardCharsets.UTF_8));
    }

    private static byte[] read(String name) throws IOException {
        URL resource = NativeFiles.class.getResource(name);
        if (resource == null) {
            throw new IllegalStateException("this build has no " + name
                    + ", which takes a C compiler and the headers of glibc 2.33 or newer; install them,"
                    + " delete target/verbsim.jar and build again");
        }
        return Resources.toByteArray(resource);
    }
}
