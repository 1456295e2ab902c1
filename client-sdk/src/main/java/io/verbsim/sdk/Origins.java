package io.verbsim.sdk;

import io.verbsim.v1.Origin;
import io.verbsim.v1.StackFrame;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/** Tells a node's checker what only the client knows: where each call was made, and whether other contexts have had news. */
final class Origins {
    private static final int MAX_FRAMES = 12;

    /** A test holds both ends of a connection, and learns through one that the other's message has arrived. */
    private static final AtomicLong ALL_NEWS = new AtomicLong();

    private long ownNews;
    private long foreignNews = ALL_NEWS.get();

    /** The application has taken a completion or an event, or has looked at a buffer. */
    synchronized void onNews() {
        ownNews++;
        ALL_NEWS.incrementAndGet();
    }

    synchronized Origin next() {
        long before = foreignNews;
        foreignNews = ALL_NEWS.get() - ownNews;
        return Origin.newBuilder()
                .setHeardElsewhere(foreignNews != before)
                .addAllFrames(StackWalker.getInstance()
                        .walk(stack -> stack.dropWhile(
                                        frame -> frame.getClassName().matches("io\\.verbsim\\.sdk\\.[^.]*|java\\..*"))
                                .takeWhile(frame -> !frame.getClassName().startsWith("org.junit."))
                                .limit(MAX_FRAMES)
                                .map(Origins::describe)
                                .toList()))
                .build();
    }

    private static StackFrame describe(StackWalker.StackFrame frame) {
        return StackFrame.newBuilder()
                .setFunction(frame.getClassName() + "." + frame.getMethodName())
                .setFile(Objects.requireNonNullElse(frame.getFileName(), ""))
                .setLine(Math.max(0, frame.getLineNumber()))
                .build();
    }
}
