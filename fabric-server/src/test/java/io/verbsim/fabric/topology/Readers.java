package io.verbsim.fabric.topology;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableMap;
import io.verbsim.wire.LinkLayer;
import java.util.Set;

/** A reader that knows two devices, of which only mlx4 has InfiniBand. */
final class Readers {
    static final FabricReader READER = new FabricReader(ImmutableMap.of(
            "mlx4", Set.of(LinkLayer.ETHERNET, LinkLayer.INFINIBAND), "hns", Set.of(LinkLayer.ETHERNET)));

    private Readers() {}

    static Topology parse(String text) {
        return READER.parse("f", text).topology();
    }

    static void assertRefused(String text, int line, String cause) {
        assertThatThrownBy(() -> parse(text))
                .isInstanceOf(BadFileException.class)
                .hasMessageStartingWith("f, line " + line + ": ")
                .hasMessageContaining(cause)
                .hasMessageNotContaining("\n");
    }
}
