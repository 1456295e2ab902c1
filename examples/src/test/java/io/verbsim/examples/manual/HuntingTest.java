package io.verbsim.examples.manual;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.Hunt;

/** The hunt that docs/check.md shows. */
final class HuntingTest {
    @Hunt(runs = 20)
    void dataIsThereWhenTheWordComes(Context a, Context b) {
        MemoryRegion target = b.allocPd().allocRegion(8, LOCAL_WRITE, REMOTE_WRITE);
        QueuePair out = a.allocPd().createQp(QueuePair.Type.RC);
        QueuePair in = target.pd().createQp(QueuePair.Type.RC);
        QueuePair.connect(out, in);

        in.post(ReceiveRequest.into());
        out.post(SendRequest.write(new byte[] {7}, target.remote(0)), SendRequest.send());
        in.receiveCq().await().orThrow();

        assertEquals(7, target.buffer().readLong(0));
    }
}
