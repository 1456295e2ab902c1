package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Slurm's topology.conf for its tree plugin: a line for each switch, with the nodes or the switches below it. */
final class SlurmFormat {
    private static final Pattern START = Pattern.compile("(?im)^\\h*+(SwitchName|BlockName)\\h*+=");
    private static final Pattern SETTING = Pattern.compile("\\G\\h*+(\\w++)\\h*+=\\h*+(\"[^\"]*+\"|\\S++)");
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");
    private static final Pattern OUTER_COMMA = Pattern.compile(",(?![^\\[\\]]*+])");
    private static final int MAX_BRACKETS = 8;

    private final Draft draft = new Draft();

    /** A switch may be named before its own line. */
    private final List<Runnable> links = new ArrayList<>();

    private String continued = "";

    /** The first line of {@link #continued}, which a complaint names. */
    private int firstLine;

    static boolean recognizes(String text) {
        return START.matcher(text).find();
    }

    FabricFile read(String file, String text) {
        Place.forEachLine(file, text, (place, line) -> {
            if (continued.isEmpty()) {
                firstLine = place.line();
            }
            continued += line.replaceFirst("#.*", "").strip();
            if (continued.endsWith("\\") && continued.length() < FabricReader.MAX_LINE) {
                continued = continued.substring(0, continued.length() - 1) + (continued.endsWith(",\\") ? "" : " ");
            } else {
                endLine(file);
            }
        });
        endLine(file);
        links.forEach(Runnable::run);
        return draft.finish(new Place(file, 1));
    }

    private void endLine(String file) {
        if (!continued.isEmpty()) {
            readLine(new Place(file, firstLine), continued);
            continued = "";
        }
    }

    private void readLine(Place place, String line) {
        Map<String, String> settings = new LinkedHashMap<>();
        int end = 0;
        for (Matcher setting = SETTING.matcher(line); setting.find(); end = setting.end()) {
            settings.put(
                    Ascii.toLowerCase(setting.group(1)), CharMatcher.is('"').trimFrom(setting.group(2)));
        }
        if (settings.containsKey("blockname")) {
            throw place.error(
                    "this is a topology.conf of Slurm's block plugin, which does not say how the nodes are cabled");
        }
        String name = settings.get("switchname");
        if (name == null || !line.substring(end).isBlank()) {
            throw place.error("'%.80s' is no line such as SwitchName=s1 Nodes=n[1-8]", line);
        }
        Item.of(place, settings).only(List.of("switchname", "nodes", "switches", "linkspeed"));
        if (settings.containsKey("linkspeed")) {
            draft.omit(place, "LinkSpeed, which has no unit in Slurm");
        }
        draft.addSwitch(place, name, "");
        for (String host : expand(place, settings.getOrDefault("nodes", ""))) {
            if (!draft.has(host)) {
                draft.addHost(place, new HostSpec(host, null, null, null, ""));
            }
            draft.addLink(place, null, host, name, LinkTraits.IDEAL);
        }
        String below = settings.getOrDefault("switches", "");
        links.add(
                () -> expand(place, below).forEach(child -> draft.addLink(place, null, child, name, LinkTraits.IDEAL)));
    }

    /** Such as {@code rack[1-2]-n[01-04,09],login}. */
    private static List<String> expand(Place place, String hostlist) {
        List<String> names = new ArrayList<>();
        Splitter.on(OUTER_COMMA)
                .omitEmptyStrings()
                .trimResults()
                .split(hostlist)
                .forEach(pattern -> {
                    if (CharMatcher.is('[').countIn(pattern) > MAX_BRACKETS) {
                        throw place.error("a name may have at most %d ranges in brackets", MAX_BRACKETS);
                    }
                    expand(place, pattern, names);
                });
        return names;
    }

    private static void expand(Place place, String pattern, List<String> names) {
        int open = pattern.indexOf('[');
        int close = pattern.indexOf(']', open);
        if (open < 0 || close < 0) {
            if (names.size() == Draft.MAX_HOSTS) {
                throw place.error("a list may have at most %d names", Draft.MAX_HOSTS);
            }
            names.add(pattern);
            return;
        }
        for (String part : Splitter.on(',').split(pattern.substring(open + 1, close))) {
            Matcher range = RANGE.matcher(part);
            int first = range.matches() ? Integer.parseInt(range.group(1)) : -1;
            int last = first < 0 || range.group(2) == null ? first : Integer.parseInt(range.group(2));
            if (first < 0 || last < first) {
                throw place.error("'%.80s' is no range such as 01-16", part);
            }
            for (int number = first; number <= last; number++) {
                expand(
                        place,
                        pattern.substring(0, open)
                                + Strings.padStart(
                                        Integer.toString(number), range.group(1).length(), '0')
                                + pattern.substring(close + 1),
                        names);
            }
        }
    }
}
