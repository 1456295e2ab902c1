package io.verbsim.agent.transport;

import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.ReceiveSource;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.wire.Opcode;
import org.jspecify.annotations.Nullable;

/**
 * What a QP is made of, for as long as it exists.
 *
 * @param rings where inline data lies
 * @param shared null if the QP has a receive queue of its own
 */
public record QpSetup(
        int number,
        Opcode.Service service,
        AdapterQp adapter,
        AddressSpace rings,
        Accessor accessor,
        @Nullable Shared shared,
        QpOwner owner) {
    /** A shared receive queue, whose keys are checked against its own PD. */
    public record Shared(ReceiveSource receives, Accessor accessor) {}
}
