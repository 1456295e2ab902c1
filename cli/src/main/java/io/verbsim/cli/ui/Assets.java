package io.verbsim.cli.ui;

import com.google.common.io.Files;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The files of the page, from the jar. */
final class Assets {
    static final String D3 = "d3.js";
    static final String PLOT_SCRIPT = "uplot.js";
    static final String PLOT_STYLE = "uplot.css";

    /** The versions are those in the POM. */
    private static final Map<String, String> LIBRARIES = Map.of(
            D3, "d3/7.9.0/dist/d3.min.js",
            PLOT_SCRIPT, "uplot/1.6.30/dist/uPlot.iife.min.js",
            PLOT_STYLE, "uplot/1.6.30/dist/uPlot.min.css");

    private static final Pattern OWN = Pattern.compile("[a-z-]+\\.(html|css|js)");

    private Assets() {}

    /** The name may be anything that a browser has sent. */
    static Optional<String> find(String name) {
        String library = LIBRARIES.get(name);
        if (library == null && !OWN.matcher(name).matches()) {
            return Optional.empty();
        }
        URL resource =
                Assets.class.getResource(library != null ? "/META-INF/resources/webjars/" + library : "web/" + name);
        try {
            return resource == null
                    ? Optional.empty()
                    : Optional.of(Resources.toString(resource, StandardCharsets.UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read " + name + " from the jar", e);
        }
    }

    static String read(String name) {
        return find(name).orElseThrow(() -> new IllegalStateException("The jar lacks the page's " + name + "."));
    }

    static String contentType(String name) {
        return "text/" + (name.endsWith(".js") ? "javascript" : Files.getFileExtension(name)) + "; charset=utf-8";
    }
}
