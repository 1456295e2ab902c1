package io.verbsim.fabric.topology;

/** A link between the hosts or switches named {@code a} and {@code b}. */
public record LinkSpec(String name, String a, String b, LinkTraits traits) {
    /** What a link is called unless its file names it. Parallel links are numbered from 1. */
    public static String defaultName(String a, String b, int number) {
        return a + ":" + b + (number == 1 ? "" : ":" + number);
    }
}
