package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import java.util.function.Consumer;

/** What a command in progress can ask of its program. The answer comes in a later task. */
interface Upcalls {
    /** Has the program make a descriptor for events of this length. If it cannot, the command fails. */
    void connect(int eventLength, Consumer<EventChannel> onConnected);

    /** Has the program check that it may use the range, and fault it in. If it may not, the command fails. */
    void populate(long address, long length, boolean write, Runnable onPopulated);

    /** Takes back some of the bytes that wait in a descriptor, or none if it is empty. They are lent for the call. */
    void recall(int descriptor, Consumer<ByteBuf> onRecalled);
}
