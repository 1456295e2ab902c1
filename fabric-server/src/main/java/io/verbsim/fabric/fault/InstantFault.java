package io.verbsim.fabric.fault;

import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.v1.FaultRule;

/** Drops, duplicates or corrupts frames, none of which has to wait. */
final class InstantFault extends FrameFault {
    InstantFault(FaultRule rule, Selector selector, Pipeline pipeline) {
        super(rule, selector, pipeline);
    }

    @Override
    void act(Direction direction, Transit frame, Packet packet) {
        switch (rule.getAction()) {
            case FAULT_ACTION_DUPLICATE -> {
                passOn(direction, frame.copy());
                passOn(direction, frame.copy());
            }
            case FAULT_ACTION_CORRUPT -> {
                note(direction, frame, FaultCause.FAULT_CORRUPT, () -> sentence("corrupted", direction, frame));
                Transit copy = frame.copy();
                packet.read(copy).flipBit(copy, random());
                passOn(direction, copy);
            }
            case FAULT_ACTION_PARTITION ->
                drop(direction, frame, FaultCause.FAULT_PARTITION, ", since a partition lies between the two nodes");
            default -> drop(direction, frame, FaultCause.FAULT_DROP, "");
        }
    }
}
