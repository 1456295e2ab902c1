package io.verbsim.fabric.topology;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.math.LongMath;
import com.google.common.primitives.Doubles;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * The topology files of HPCC and the other forks of ns3-rdma, and those of SimAI: the counts, the ids of the switches,
 * and a line for each link. Each node is named by its id.
 */
final class HpccFormat {
    private static final Pattern COUNTS =
            Pattern.compile("\\h*+\\d++(?:\\h++\\d++){2}(?:(?:\\h++\\d++){2}\\h++\\w++)?\\h*+");
    private static final Pattern ROW = Pattern.compile("(?m)^\\h*+\\d++\\h++\\d++\\h++[\\d.]++\\p{L}");
    private static final Splitter WORDS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();
    private static final int TITLE_LINES = 20;
    private static final int MAX_NODES = Draft.MAX_HOSTS + Draft.MAX_SWITCHES;
    private static final int WORDS_OF_A_LINK = 5;

    private final Draft draft = new Draft();
    private final List<Item> faults = new ArrayList<>();

    /** As for HPCC, the ends of lines mean nothing. */
    private final Deque<Word> words = new ArrayDeque<>();

    private Place last;
    private boolean simAi;

    private record Word(Place place, String text) {
        Item as(String what) {
            return new Item(place, what, text, null, null);
        }
    }

    HpccFormat(String file) {
        last = new Place(file, 1);
    }

    static boolean recognizes(String text) {
        return text.lines().filter(line -> !line.isBlank()).limit(TITLE_LINES).anyMatch(COUNTS.asMatchPredicate())
                && ROW.matcher(text).find();
    }

    FabricFile read(String text) {
        Place.forEachLine(last.file(), text, this::split);
        Place top = words.element().place;
        int nodes = next("the number of nodes").integer(1, MAX_NODES);
        int nvSwitches = 0;
        if (simAi) {
            next("the number of GPUs in a server");
            nvSwitches = next("the number of NVSwitches").integer(0, nodes);
        }
        int switches = next("the number of switches").integer(0, nodes);
        int links = next("the number of links").integer(1, Draft.MAX_LINKS);
        if (simAi) {
            next("the type of GPU");
        }
        Set<Integer> inServers = ids(nvSwitches, nodes);
        Set<Integer> switchIds = ids(switches, nodes);
        Set<Integer> cabled = new TreeSet<>(switchIds);
        List<Runnable> cables = new ArrayList<>();
        for (int link = 1; link <= links; link++) {
            if (words.size() < WORDS_OF_A_LINK) {
                throw top.error("the file declares %d links, but has %d", links, link - 1);
            }
            readLink(nodes, inServers, cabled, cables);
        }
        for (int id = 0; id < nodes; id++) {
            if (switchIds.contains(id)) {
                draft.addSwitch(top, Integer.toString(id), "");
            } else if (cabled.contains(id)) {
                draft.addHost(top, new HostSpec(Integer.toString(id), null, null, null, ""));
            } else if (!inServers.contains(id)) {
                draft.omit(top, "a host with no link");
            }
        }
        cables.forEach(Runnable::run);
        if (!words.isEmpty()) {
            draft.omit(words.element().place, "the text after the last link that the first line declares");
        }
        return draft.finish(top, Congestion.NONE, faults);
    }

    private void split(Place place, String line) {
        if (words.isEmpty() && !COUNTS.matcher(line).matches()) {
            return;
        }
        List<String> found = WORDS.splitToList(line);
        simAi |= words.isEmpty() && found.size() > 3;
        if (!line.strip().startsWith("#") && words.size() < MAX_NODES + (WORDS_OF_A_LINK + 1) * Draft.MAX_LINKS) {
            found.forEach(word -> words.add(new Word(place, word)));
        }
    }

    private Set<Integer> ids(int count, int nodes) {
        Set<Integer> ids = new HashSet<>();
        for (int index = 0; index < count; index++) {
            if (!ids.add(next("the id of a switch").integer(0, nodes - 1))) {
                throw last.error("a switch is listed twice; are there as many as the first line declares?");
            }
        }
        return ids;
    }

    /** The link is added once it is known which hosts have one. */
    private void readLink(int nodes, Set<Integer> inServers, Set<Integer> cabled, List<Runnable> cables) {
        int a = next("the id of a node").integer(0, nodes - 1);
        Place place = last;
        int b = next("the id of a node").integer(0, nodes - 1);
        long rate = new Quantity(HpccFormat::bitsPerSecond, "1kbps", "10Tbps").of(next("the rate"));
        LinkTraits traits = new LinkTraits(rate, YamlFormat.LATENCY.of(next("the delay")), 0, 0);
        Item loss = next("the loss");
        Double probability = Doubles.tryParse(loss.text());
        if (probability == null || !(probability >= 0 && probability <= 1)) {
            throw loss.mustBe("a probability from 0 to 1");
        }
        if (inServers.contains(a) || inServers.contains(b)) {
            draft.omit(place, "an NVLink, so the GPUs of a server reach each other through the network");
        } else if (a == b) {
            draft.omit(place, IbTools.LOOP);
        } else {
            Collections.addAll(cabled, a, b);
            cables.add(() -> {
                String name = draft.addLink(place, null, Integer.toString(a), Integer.toString(b), traits);
                if (probability > 0) {
                    faults.add(Item.of(place, Map.of("action", "drop", "link", name, "probability", loss.text())));
                }
            });
        }
    }

    /** ns-3 takes a capital B for bytes. */
    private static long bitsPerSecond(String text) {
        String inBits = text.replaceFirst("B(ps|/s)$", "bps");
        return LongMath.saturatedMultiply(Units.bitsPerSecond(inBits), inBits.equals(text) ? 1 : Byte.SIZE);
    }

    private Item next(String what) {
        Word word = words.poll();
        if (word == null) {
            throw last.error("the file ends where %s should be", what);
        }
        last = word.place;
        return word.as(what);
    }
}
