package io.verbsim.cli;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.UsageMessageSpec;

/** Lists the commands in {@code --help} by task. */
final class CommandGroups {
    private record Group(String heading, List<String> commands) {
        Group(String heading, String... commands) {
            this(heading, List.of(commands));
        }
    }

    private static final List<Group> GROUPS = List.of(
            new Group("Test a program", "run", "hunt", "exec", "env"),
            new Group("Start a cluster", "demo", "up", "fabric", "agent"),
            new Group("Break the network", "fault"),
            new Group("Find out why", "ui", "explain", "capture", "counters", "qps", "regions", "rings"),
            new Group("Look at a cluster", "nodes", "devinfo", "topology", "route"),
            new Group("Study congestion and speed", "flows", "perf", "workload", "soak"));

    private CommandGroups() {}

    static void install(UsageMessageSpec usage) {
        usage.sectionMap().remove(UsageMessageSpec.SECTION_KEY_COMMAND_LIST_HEADING);
        usage.sectionMap().put(UsageMessageSpec.SECTION_KEY_COMMAND_LIST, CommandGroups::render);
    }

    /** The commands of no group come last. */
    private static String render(Help help) {
        Map<String, Help> rest = new LinkedHashMap<>(help.subcommands());
        StringBuilder text = new StringBuilder();
        for (Group group : GROUPS) {
            text.append(section(help, group));
            rest.keySet().removeAll(group.commands());
        }
        return text + section(help, new Group("Other commands", List.copyOf(rest.keySet())));
    }

    private static String section(Help help, Group group) {
        Map<String, Help> listed = new LinkedHashMap<>();
        group.commands().forEach(name -> listed.computeIfAbsent(name, help.subcommands()::get));
        return help.createHeading("%n%s:%n", group.heading()) + help.commandList(listed);
    }
}
