package io.verbsim.agent.cm;

import io.verbsim.wire.mad.Mad;
import java.util.function.BiConsumer;

/** QP 1, as the connection manager uses it. It may lose a MAD. */
public interface MadPort {
    interface Factory {
        /** Opens QP 1 with the port's present addresses. The receiver is never called from inside a send. */
        MadPort open(BiConsumer<Route, Mad> receiver);
    }

    void send(Route to, Mad mad);

    void close();
}
