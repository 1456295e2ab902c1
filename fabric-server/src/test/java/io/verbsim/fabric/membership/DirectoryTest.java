package io.verbsim.fabric.membership;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbsim.internal.Hello;
import io.verbsim.v1.PortLinkLayer;
import org.junit.jupiter.api.Test;

final class DirectoryTest {
    private final Directory directory = new Directory(2);

    @Test
    void fullFabricForgetsTheNodeThatHasBeenGoneLongest() {
        Node a = admit("a");
        Node b = admit("b");
        directory.onLeft(b);
        directory.onLeft(a);

        assertThat(admit("c").address()).isEqualTo(b.address());
        assertThat(directory.nodes()).map(Node::name).containsExactly("a", "c");
    }

    @Test
    void fabricFullOfLiveNodesRefusesAnother() {
        admit("a");
        admit("b");

        assertThatThrownBy(() -> admit("c")).hasMessage("the fabric is full, with 2 live nodes");
    }

    private Node admit(String name) {
        return directory.admit(Hello.newBuilder()
                .setName(name)
                .setLinkLayer(PortLinkLayer.PORT_LINK_LAYER_INFINIBAND)
                .build());
    }
}
