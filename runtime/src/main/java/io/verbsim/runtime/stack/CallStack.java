package io.verbsim.runtime.stack;

import io.verbsim.v1.StackFrame;
import java.util.List;

/** Where a program made a call. Two stacks are equal if they lead through the same places. */
public interface CallStack {
    /** The most frames that a stack keeps. */
    int MAX_DEPTH = 32;

    CallStack UNKNOWN = new Known(List.of());

    /** The innermost comes first. This may block, so it is not for a server's thread. */
    List<StackFrame> frames();

    /** A stack that its program has described by itself. */
    record Known(List<StackFrame> frames) implements CallStack {}
}
