package io.verbsim.fabric.topology;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.verbsim.wire.LinkLayer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The topology file of ibnetdiscover(8), of which ibsim's net files are the bare form: a line for each node, and below
 * it a line for each cabled port.
 */
final class NetFormat {
    private static final String KIND = "(?i)\\h*+(Switch|Ca|Hca|Rt)\\h++(\\d{1,3})\\h*+\"";
    private static final Pattern NODE_START = Pattern.compile(KIND);
    private static final Pattern NODE = Pattern.compile(KIND + "([^\"]++)\"\\h*+(?:#(.*))?");

    /** A port's number may be followed by its number on the chassis, and by its GUID. */
    private static final String NUMBER = "\\h*+\\[(\\d{1,3})](?:\\h*+\\[ext \\d++])?(?:\\h*+\\(\\w++\\))?";

    private static final Pattern PORT =
            Pattern.compile("(?i)" + NUMBER + "\\h*+\"([^\"]++)\"" + NUMBER + "([^#\"\\[]*+(?:#.*)?)");
    private static final Pattern SKIPPED = Pattern.compile("(?i)\\h*+(?:#.*|(?:vendid|devid|\\w{0,16}guid)\\h*=.*"
            + "|Non-Chassis Nodes\\h*|Chassis \\d.*|Hostname:.*)?");
    private static final Pattern SPEED = Pattern.compile("(?i)\\b(1|2|4|8|12)x([A-Z]DR(?:10)?)\\b");

    private final Draft draft = new Draft();
    private final Map<String, Device> devices = new LinkedHashMap<>();
    private final List<Cable> listed = new ArrayList<>();
    private final Map<End, Cable> plugged = new HashMap<>();
    private @Nullable Device current;

    private record Device(String id, String name, boolean host, int ports) {}

    private record End(String id, int port) {
        @Override
        public String toString() {
            return "port " + port + " of '" + Ascii.truncate(id, 80, "...") + "'";
        }
    }

    private record Cable(Place place, End near, End far, long bitsPerSecond) {
        End opposite(End end) {
            return end.equals(near) ? far : near;
        }
    }

    static boolean recognizes(String text) {
        return text.lines().anyMatch(line -> NODE_START.matcher(line).lookingAt());
    }

    FabricFile read(String file, String text) {
        Place.forEachLine(file, text, this::readLine);
        List<Cable> cables = listed.stream().filter(this::plug).toList();
        // A host sends on its first link, which must be the one in its lowest port.
        Set<Cable> ordered = new LinkedHashSet<>();
        devices.values().stream()
                .filter(Device::host)
                .forEach(host -> IntStream.rangeClosed(0, host.ports)
                        .mapToObj(port -> plugged.get(new End(host.id, port)))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .ifPresent(ordered::add));
        ordered.addAll(cables);
        ordered.forEach(this::addLink);
        return draft.finish(new Place(file, 1));
    }

    private void readLine(Place place, String line) {
        Matcher node = NODE.matcher(line);
        Matcher port = PORT.matcher(line);
        if (node.matches()) {
            addDevice(place, node);
        } else if (port.matches()) {
            if (current == null) {
                throw place.error("a port is listed before any Switch, Ca or Hca line");
            }
            if (listed.size() == 2 * Draft.MAX_LINKS) {
                throw place.error("a fabric may have at most %d links", Draft.MAX_LINKS);
            }
            listed.add(new Cable(
                    place,
                    new End(current.id, Integer.parseInt(port.group(1))),
                    new End(port.group(2), Integer.parseInt(port.group(3))),
                    rate(place, port.group(4))));
        } else if (IbTools.isWarning(line)) {
            draft.omit(place, IbTools.WARNING);
        } else if (!SKIPPED.matcher(line).matches()) {
            throw place.error(
                    "'%.80s' is neither a node, as in Switch 8 \"S1\", nor a port, as in [1] \"H1\"[1]", line.strip());
        }
    }

    private void addDevice(Place place, Matcher line) {
        String id = line.group(3);
        String name = Names.from(id);
        String comment = Objects.requireNonNullElse(line.group(4), "");
        int open = comment.indexOf('"');
        int close = comment.lastIndexOf('"');
        String description = open < close ? comment.substring(open + 1, close) : name.equals(id) ? "" : id;
        description = CharMatcher.javaIsoControl().replaceFrom(description, ' ').strip();
        boolean host = !Ascii.equalsIgnoreCase(line.group(1), "Switch");
        if (host) {
            draft.addHost(place, new HostSpec(name, null, LinkLayer.INFINIBAND, null, description));
        } else {
            draft.addSwitch(place, name, description);
        }
        current = new Device(id, name, host, Integer.parseInt(line.group(2)));
        devices.put(id, current);
    }

    /** The width and the speed follow the quoted description, which may hold anything. */
    private static long rate(Place place, String rest) {
        Matcher speed = SPEED.matcher(rest.substring(rest.lastIndexOf('"') + 1));
        return speed.find() ? IbTools.rate(place, speed.group(1), speed.group(2)) : 0;
    }

    /** Returns false for a cable that has been listed from its other end. */
    private boolean plug(Cable cable) {
        boolean fresh = true;
        for (End end : List.of(cable.near, cable.far)) {
            int ports = device(cable, end).ports;
            if (end.port < 1 || end.port > ports) {
                throw cable.place.error("there is no %s, whose ports are 1 to %d", end, ports);
            }
            Cable earlier = plugged.putIfAbsent(end, cable);
            if (earlier != null && !earlier.opposite(end).equals(cable.opposite(end))) {
                throw cable.place.error(
                        "%s leads to %s here, but to %s on line %d",
                        end, cable.opposite(end), earlier.opposite(end), earlier.place.line());
            }
            fresh &= earlier == null;
        }
        return fresh;
    }

    private void addLink(Cable cable) {
        Device near = device(cable, cable.near);
        Device far = device(cable, cable.far);
        boolean turn = far.host && !near.host;
        // A switch may be cabled to itself, and no shortest path takes that cable.
        if (near.equals(far)) {
            draft.omit(cable.place, IbTools.LOOP);
        } else {
            draft.addLink(
                    cable.place,
                    null,
                    turn ? far.name : near.name,
                    turn ? near.name : far.name,
                    new LinkTraits(cable.bitsPerSecond, 0, 0, 0));
        }
    }

    private Device device(Cable cable, End end) {
        Device device = devices.get(end.id);
        if (device == null) {
            throw cable.place.error("the link leads to '%.80s', but no host or switch has that name", end.id);
        }
        return device;
    }
}
