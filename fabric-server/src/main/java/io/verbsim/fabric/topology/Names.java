package io.verbsim.fabric.topology;

import com.google.common.base.CharMatcher;
import java.util.regex.Pattern;

/** What nodes, switches, links and faults may be called, and what nodes and switches are called by default. */
public final class Names {
    public static final String RULE = "1 to 63 letters, digits, '.', '_' and '-', starting with a letter or a digit";

    /** The one switch of a fabric whose shape nobody has chosen. */
    public static final String ONLY_SWITCH = "switch";

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,62}");
    private static final int LETTERS = 26;

    private Names() {}

    public static boolean isValid(String name) {
        return NAME.matcher(name).matches();
    }

    /** The text with a dash for each run of characters that a name cannot have. It may still be too long, or empty. */
    static String from(String text) {
        return CharMatcher.anyOf("-._")
                .trimLeadingFrom(
                        CharMatcher.forPredicate(c -> !isValid("a" + c)).trimAndCollapseFrom(text, '-'));
    }

    /** The default name of the node at an index: node-a to node-z, then node-aa and so on. */
    public static String node(int index) {
        StringBuilder letters = new StringBuilder();
        for (int rest = index; rest >= 0; rest = rest / LETTERS - 1) {
            letters.append((char) ('a' + rest % LETTERS));
        }
        return "node-" + letters.reverse();
    }
}
