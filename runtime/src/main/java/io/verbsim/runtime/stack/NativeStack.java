package io.verbsim.runtime.stack;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.verbsim.v1.StackFrame;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The return addresses of a stock program. binutils' addr2line finds their lines, if the binary has debug information. */
public record NativeStack(List<Site> sites) implements CallStack {
    private static final int MAX_REMEMBERED = 1 << 16;
    private static final int PATIENCE_S = 30;
    private static final Pattern FILE_AND_LINE = Pattern.compile("(.*):(\\d{1,9})( .*)?");

    /** A binary that is built again has other lines. */
    private record Version(Site site, long modified) {}

    private static final Cache<Version, List<StackFrame>> RESOLVED =
            CacheBuilder.newBuilder().maximumSize(MAX_REMEMBERED).build();

    /**
     * One call instruction.
     *
     * @param offset its address, as the binary was linked
     * @param symbol the exported function that it lies in, or empty
     */
    public record Site(String binary, long offset, String symbol) {}

    /** It leaves out the wrappers that verbs.h inlines, and the C library's start of a program or a thread. */
    @Override
    public List<StackFrame> frames() {
        List<StackFrame> frames = new ArrayList<>();
        for (Site site : sites) {
            if (site.binary.endsWith("/libc.so.6") && !frames.isEmpty()) {
                break;
            }
            for (StackFrame frame : RESOLVED.asMap()
                    .computeIfAbsent(
                            new Version(site, new File(site.binary).lastModified()), version -> resolve(site))) {
                if (!frames.isEmpty() || !frame.getFunction().matches("_*ibv_\\w+")) {
                    frames.add(frame);
                }
            }
        }
        return frames;
    }

    /** There is a frame for each function that was inlined at the site. */
    private static List<StackFrame> resolve(Site site) {
        StackFrame bare = StackFrame.newBuilder()
                .setFunction(site.symbol)
                .setFile(site.binary + "+0x" + Long.toHexString(site.offset))
                .build();
        List<String> lines = addr2line(site);
        List<StackFrame> frames = new ArrayList<>();
        for (int at = 0; at + 1 < lines.size(); at += 2) {
            Matcher place = FILE_AND_LINE.matcher(lines.get(at + 1));
            StackFrame.Builder frame = bare.toBuilder();
            // Without a table of its own, addr2line names the nearest exported function before the site.
            if (!lines.get(at).equals("??") && (place.matches() || !site.binary.contains(".so"))) {
                frame.setFunction(lines.get(at));
            }
            if (place.matches() && !place.group(2).equals("0")) {
                frame.setFile(place.group(1)).setLine(Integer.parseInt(place.group(2)));
            }
            frames.add(frame.build());
        }
        return frames.isEmpty() ? List.of(bare) : frames;
    }

    private static List<String> addr2line(Site site) {
        try {
            Process process = new ProcessBuilder(
                            "addr2line",
                            "--functions",
                            "--inlines",
                            "--demangle",
                            "--exe=" + site.binary,
                            "0x" + Long.toHexString(site.offset))
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            CompletableFuture.delayedExecutor(PATIENCE_S, TimeUnit.SECONDS).execute(process::destroyForcibly);
            process.getOutputStream().close();
            try (BufferedReader output = process.inputReader(StandardCharsets.UTF_8)) {
                return output.lines().toList();
            }
        } catch (IOException | UncheckedIOException notInstalled) {
            return List.of();
        }
    }
}
