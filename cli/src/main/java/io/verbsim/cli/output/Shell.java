package io.verbsim.cli.output;

/** Words for a POSIX shell. */
public final class Shell {
    private Shell() {}

    /** The word as a shell must be given it, in quotes unless it needs none. */
    public static String word(String text) {
        return text.matches("[\\w@%+=:,./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
