package io.verbsim.cli.demo;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.sdk.Context;
import java.io.PrintWriter;
import java.util.Locale;

/** The story that the demo tells. A claim is printed only if it holds. */
final class Account {
    private final PrintWriter out;
    private int scenes;

    Account(PrintWriter out) {
        this.out = out;
    }

    static String name(Context node) {
        return node.node() + " (" + node.device().device() + ")";
    }

    @FormatMethod
    void scene(String format, Object... values) {
        out.println();
        out.println(++scenes + ". " + String.format(Locale.ROOT, format, values));
    }

    @FormatMethod
    void note(String format, Object... values) {
        out.println("      " + String.format(Locale.ROOT, format, values));
    }

    @FormatMethod
    void check(boolean holds, String format, Object... values) {
        String claim = String.format(Locale.ROOT, format, values);
        if (!holds) {
            throw new IllegalStateException("Wrong result: it is not true that " + claim + ".");
        }
        out.println("  ok  " + claim);
    }
}
