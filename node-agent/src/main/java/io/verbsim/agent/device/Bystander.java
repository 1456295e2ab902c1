package io.verbsim.agent.device;

import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import java.util.List;
import java.util.function.Consumer;

/** The driver's end of a queue whose real driver is in a program. It can be looked at, and nothing else. */
public final class Bystander {
    private Bystander() {}

    public interface Qp extends DriverQp {
        @Override
        default void postSend(List<SendWr> requests) {
            throw programsJob();
        }

        @Override
        default void postRecv(List<RecvWr> requests) {
            throw programsJob();
        }
    }

    public interface Cq extends DriverCq {
        @Override
        default boolean peek(Wc.Builder completion) {
            throw programsJob();
        }

        @Override
        default void consume(int count) {
            throw programsJob();
        }

        @Override
        default void arm(boolean solicitedOnly) {
            throw programsJob();
        }

        @Override
        default void onEvent() {}

        @Override
        default void destroy() {}
    }

    public interface Srq extends DriverSrq {
        @Override
        default void postRecv(List<RecvWr> requests) {
            throw programsJob();
        }

        @Override
        default long peek(int wqeIndex) {
            throw programsJob();
        }

        /** A slot whose CQE was lost to an overrun stays taken, as on hardware. */
        @Override
        default void consume(int wqeIndex) {}

        @Override
        default void destroy() {}
    }

    /** Lets a bystander see each entry that the adapter writes. */
    public static AdapterCq watch(AdapterCq adapter, Consumer<Cqe> onWritten) {
        return new AdapterCq() {
            @Override
            public boolean full() {
                return adapter.full();
            }

            @Override
            public boolean write(Cqe entry) {
                onWritten.accept(entry);
                return adapter.write(entry);
            }
        };
    }

    private static IllegalStateException programsJob() {
        return new IllegalStateException("only the program's own driver posts, polls and arms");
    }
}
