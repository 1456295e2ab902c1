package io.verbsim.runtime.local;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.LiveHost;
import java.io.EOFException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

final class LocalSocketsTest implements LocalPeer.Receiver {
    @Test
    void listenerThatHangsUpIsNotWaitedFor() {
        assumeTrue(LocalSockets.available());
        try (Host host = LiveHost.onLoopback("rude")) {
            String name = host.serveLocal(peer -> {
                        peer.close();
                        return this;
                    })
                    .orElseThrow();

            assertThatThrownBy(() -> LocalSockets.greeting(name, CompletableFuture::join))
                    .hasCauseInstanceOf(EOFException.class);
        }
    }

    @Override
    public void onMessage(LocalMessage message) {}

    @Override
    public void onCaughtUp() {}

    @Override
    public void onClosed() {}
}
