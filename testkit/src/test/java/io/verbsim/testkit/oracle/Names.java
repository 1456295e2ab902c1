package io.verbsim.testkit.oracle;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.PortInfo;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.WindowBinding;
import io.verbsim.testkit.TestCluster;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.BiPredicate;

/** The objects of a scenario, by the names that it gives them. A name starts with its node. */
final class Names {
    private static final int BAD_KEY = 0x7fff_ff55;
    static final int BAD_QP = 0x7f_fff0;

    private final Map<String, Context> contexts;
    private final Map<String, Object> objects = new LinkedHashMap<>();

    Names(TestCluster cluster) {
        contexts = Map.of("a", cluster.open("node-a"), "b", cluster.open("node-b"));
    }

    Context context(JsonNode name) {
        return contexts.get(name.asText().substring(0, 1));
    }

    void put(JsonNode name, Object object) {
        objects.put(name.asText(), object);
    }

    <T> T get(JsonNode name, Class<T> type) {
        return type.cast(Objects.requireNonNull(objects.get(name.asText()), name.asText()));
    }

    String nameOf(Object object) {
        return find((name, candidate) -> candidate.equals(object));
    }

    String nameOfQp(String node, int number) {
        return find((name, candidate) ->
                node.endsWith(name.substring(0, 1)) && candidate instanceof QueuePair qp && qp.number() == number);
    }

    String nameOfKey(String node, int key) {
        return find((name, candidate) ->
                node.endsWith(name.substring(0, 1)) && keyOf(candidate).equals(OptionalInt.of(key)));
    }

    int key(JsonNode name) {
        return name.asText().equals("bad")
                ? BAD_KEY
                : keyOf(get(name, Object.class)).orElseThrow();
    }

    int qpNumber(JsonNode name) {
        return name.asText().equals("bad") ? BAD_QP : get(name, QueuePair.class).number();
    }

    /** With a GID on either link layer, so that datagrams have a GRH as they do in the recordings. */
    AddressVector address(JsonNode node) {
        PortInfo port = context(node).port();
        return port.address().gid(port.gids().get(0));
    }

    private static OptionalInt keyOf(Object object) {
        if (object instanceof MemoryRegion region) {
            return OptionalInt.of(region.rkey());
        }
        return object instanceof WindowBinding binding ? OptionalInt.of(binding.rkey()) : OptionalInt.empty();
    }

    private String find(BiPredicate<String, Object> match) {
        return objects.entrySet().stream()
                .filter(entry -> match.test(entry.getKey(), entry.getValue()))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse("unknown");
    }
}
