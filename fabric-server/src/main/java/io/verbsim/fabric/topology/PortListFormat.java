package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Collections2;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Multiset;
import io.verbsim.wire.LinkLayer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The outputs of {@code iblinkinfo}, with or without {@code -l}, and of {@code ibnetdiscover -p}. They have a line for
 * each port, and name its node by a LID. Each port of a card has a LID of its own, and so becomes a host.
 */
final class PortListFormat {
    private static final String GUID = "0x\\p{XDigit}++";
    private static final String PORT = "(\\d{1,5})\\h++(\\d{1,3})\\[[\\h\\d]*+]";
    private static final Pattern HEADING =
            Pattern.compile("(?i)\\h*+(Switch|CA|Router):?\\h++(?:" + GUID + "\\h*+)?(.*):\\h*");
    private static final Pattern LINK = Pattern.compile("\\h*+(?:" + GUID + "\\h++)?(?:\"([^\"]*+)\"\\h++)?" + PORT
            + "\\h*+==\\(\\h*+(\\d{1,2})X\\h++(\\d{1,3})[.\\d]*+\\h*+Gbps(\\h*+\\(FDR10\\))?[^>]*LinkUp\\h*+\\)[^>]*>\\h*+(?:"
            + GUID + "\\h++)?" + PORT + "\\h*+\"(.*)\".*");
    private static final Pattern DEAD_LINK = Pattern.compile("(?!.*LinkUp).*==\\(.*\\)==>.*");
    private static final String END = "(CA|SW|RT)\\h++(\\d{1,5})\\h++(\\d{1,3})\\h++" + GUID;
    private static final Pattern REPORTED = Pattern.compile(
            "\\h*+" + END + "\\h++(\\S++)\\h++(\\S++)\\h++(?:-\\h++" + END + "\\h++\\( '(.*)' - '(.*)' \\)|'.*')\\h*");
    private static final int MAX_NAME = 56;

    private final Draft draft = new Draft();
    private final Map<Integer, Station> stations = new LinkedHashMap<>();
    private final Map<Set<End>, Cable> cables = new LinkedHashMap<>();

    /** Of the heading of iblinkinfo that the lines are under. */
    private String description = "";

    private boolean inSwitch;

    private static final class Station {
        final Place place;
        final String description;
        boolean isSwitch;
        int ports;
        String name = "";

        Station(Place place, String description) {
            this.place = place;
            this.description =
                    CharMatcher.javaIsoControl().replaceFrom(description, ' ').strip();
        }
    }

    private record End(Station station, String port) {}

    private record Cable(Place place, Station near, Station far, long bitsPerSecond) {}

    static boolean recognizes(String text) {
        return text.lines()
                .anyMatch(
                        line -> line.contains(")==>") || REPORTED.matcher(line).matches());
    }

    FabricFile read(String file, String text) {
        Place.forEachLine(file, text, this::readLine);
        // With -l nothing says what a node is, but only a switch has several ports under one LID.
        cables.values()
                .forEach(cable -> List.of(cable.near, cable.far).forEach(end -> end.isSwitch |= ++end.ports > 1));
        Multiset<String> wanted =
                HashMultiset.create(Collections2.transform(stations.values(), PortListFormat::plainName));
        stations.forEach((lid, station) -> {
            String plain = plainName(station);
            station.name = wanted.count(plain) == 1 && Names.isValid(plain)
                    ? plain
                    : (plain.isEmpty() ? "lid" : plain) + "-" + lid;
            if (station.isSwitch) {
                draft.addSwitch(station.place, station.name, station.description);
            } else {
                draft.addHost(
                        station.place,
                        new HostSpec(station.name, null, LinkLayer.INFINIBAND, null, station.description));
            }
        });
        cables.values().forEach(this::addLink);
        return draft.finish(new Place(file, 1));
    }

    private void readLine(Place place, String line) {
        Matcher heading = HEADING.matcher(line);
        Matcher link = LINK.matcher(line);
        Matcher reported = REPORTED.matcher(line);
        if (link.matches()) {
            addCable(
                    place,
                    new End(
                            station(
                                    place,
                                    link.group(2),
                                    Objects.requireNonNullElse(link.group(1), description),
                                    link.group(1) == null && inSwitch),
                            link.group(3)),
                    new End(station(place, link.group(7), link.group(9), false), link.group(8)),
                    IbTools.rate(place, link.group(4), link.group(6) == null ? link.group(5) : "FDR10"));
        } else if (reported.matches() && reported.group(6) != null) {
            if (!reported.group(4).matches("\\d{1,2}x")) {
                throw place.error("'%.80s' is no width such as 4x", reported.group(4));
            }
            addCable(
                    place,
                    new End(
                            station(
                                    place,
                                    reported.group(2),
                                    reported.group(9),
                                    reported.group(1).equals("SW")),
                            reported.group(3)),
                    new End(
                            station(
                                    place,
                                    reported.group(7),
                                    reported.group(10),
                                    reported.group(6).equals("SW")),
                            reported.group(8)),
                    IbTools.rate(place, reported.group(4).replace("x", ""), reported.group(5)));
        } else if (reported.matches() || DEAD_LINK.matcher(line).matches()) {
            draft.omit(place, "a port whose link is down");
        } else if (heading.matches()) {
            inSwitch = Ascii.equalsIgnoreCase(heading.group(1), "Switch");
            description = heading.group(2);
        } else if (IbTools.isWarning(line)) {
            draft.omit(place, IbTools.WARNING);
        } else if (!line.isBlank() && !line.strip().startsWith("#")) {
            if (!cables.isEmpty() || line.contains("==>")) {
                throw place.error("'%.80s' is no line of iblinkinfo or of ibnetdiscover -p", line.strip());
            }
            draft.omit(place, "text above the first port");
        }
    }

    private Station station(Place place, String lid, String described, boolean isSwitch) {
        if (Integer.parseInt(lid) == 0) {
            throw place.error(
                    "a port has no LID, so the nodes cannot be told apart; use the output of ibnetdiscover without -p");
        }
        Station station = stations.computeIfAbsent(Integer.valueOf(lid), unused -> new Station(place, described));
        station.isSwitch |= isSwitch;
        return station;
    }

    private void addCable(Place place, End near, End far, long bitsPerSecond) {
        cables.putIfAbsent(ImmutableSet.of(near, far), new Cable(place, near.station, far.station, bitsPerSecond));
    }

    private void addLink(Cable cable) {
        if (cable.near.equals(cable.far)) {
            draft.omit(cable.place, IbTools.LOOP);
            return;
        }
        boolean turn = cable.near.isSwitch && !cable.far.isSwitch;
        draft.addLink(
                cable.place,
                null,
                (turn ? cable.far : cable.near).name,
                (turn ? cable.near : cable.far).name,
                new LinkTraits(cable.bitsPerSecond, 0, 0, 0));
    }

    private static String plainName(Station station) {
        return Ascii.truncate(Names.from(station.description), MAX_NAME, "");
    }
}
