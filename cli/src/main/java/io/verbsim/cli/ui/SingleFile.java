package io.verbsim.cli.ui;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.hash.Hashing;
import io.verbsim.cli.output.Json;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Packs the page, its libraries and its data into one HTML file. */
final class SingleFile {
    private static final String MAIN = "main.js";
    private static final Pattern IMPORT = Pattern.compile("from \"\\./([a-z-]+\\.js)\"");
    private static final Pattern LOADED = Pattern.compile("<!-- files -->.*<!-- /files -->", Pattern.DOTALL);

    /** A module in a data: URL cannot import by a relative path, so an import map knows each under this prefix. */
    private static final String PREFIX = "verbsim/";

    private SingleFile() {}

    static String of(String json, boolean plots) throws JsonProcessingException {
        Map<String, String> modules = new TreeMap<>();
        addModule(MAIN, modules);
        String importMap = Json.mapper().writeValueAsString(Map.of("imports", modules));
        String digest = Base64.getEncoder()
                .encodeToString(Hashing.sha256()
                        .hashString(importMap, StandardCharsets.UTF_8)
                        .asBytes());
        List<String> head = new ArrayList<>();
        head.add(
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src data: 'sha256-"
                        + digest
                        + "'; style-src data:; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'\">");
        // In JSON a '<' can stand only inside a string. With none left, no text can end the element.
        head.add("<script type=\"application/json\" id=\"report\">" + json.replace("<", "\\u003c") + "</script>");
        head.add("<script type=\"importmap\">" + importMap + "</script>");
        for (String name : plots
                ? List.of(Assets.PLOT_STYLE, Assets.PLOT_SCRIPT, "page.css", Assets.D3)
                : List.of("page.css", Assets.D3)) {
            String url = url(name, Assets.read(name));
            head.add(
                    name.endsWith(".css")
                            ? "<link rel=\"stylesheet\" href=\"" + url + "\">"
                            : "<script src=\"" + url + "\"></script>");
        }
        head.add("<script type=\"module\" src=\"" + modules.get(PREFIX + MAIN) + "\"></script>");
        return LOADED.matcher(Assets.read("index.html"))
                .replaceFirst(Matcher.quoteReplacement(String.join("\n", head)));
    }

    private static void addModule(String name, Map<String, String> modules) {
        if (!modules.containsKey(PREFIX + name)) {
            String source = Assets.read(name);
            modules.put(PREFIX + name, url(name, IMPORT.matcher(source).replaceAll("from \"" + PREFIX + "$1\"")));
            IMPORT.matcher(source).results().forEach(found -> addModule(found.group(1), modules));
        }
    }

    private static String url(String name, String text) {
        return "data:" + Assets.contentType(name).replace(" ", "") + ";base64,"
                + Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
    }
}
