package io.verbsim.cli.process;

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;
import org.slf4j.LoggerFactory;

/** Ends a server that has run out of memory, which would otherwise stay up and answer nobody. */
public final class OutOfMemoryExit {
    /** The status with which the JVM's own -XX:+ExitOnOutOfMemoryError ends it. */
    private static final int STATUS = 3;

    /** A heap that a full collection leaves fuller than this is collected again and again, and throws no error. */
    private static final double HOPELESS = 0.95;

    /** Made beforehand, since there will be no memory to make it in. */
    private static final byte[] SENTENCE =
            ("verbsim: The server has run out of memory, so it exits. Give it a larger -Xmx"
                            + " or -XX:MaxDirectMemorySize in JAVA_OPTS.\n")
                    .getBytes(StandardCharsets.UTF_8);

    private OutOfMemoryExit() {}

    public static void install() {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            if (error instanceof OutOfMemoryError) {
                exit();
            }
            LoggerFactory.getLogger(OutOfMemoryExit.class).error("The thread {} failed", thread.getName(), error);
        });
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector).addNotificationListener((news, unused) -> onCollection(news), null, null);
        }
    }

    private static void onCollection(Notification news) {
        GarbageCollectionNotificationInfo collection =
                GarbageCollectionNotificationInfo.from((CompositeData) news.getUserData());
        long used = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .map(MemoryPoolMXBean::getName)
                .mapToLong(pool -> Objects.requireNonNull(
                                collection.getGcInfo().getMemoryUsageAfterGc().get(pool))
                        .getUsed())
                .sum();
        if (collection.getGcAction().contains("major")
                && used > HOPELESS * Runtime.getRuntime().maxMemory()) {
            exit();
        }
    }

    private static void exit() {
        System.err.write(SENTENCE, 0, SENTENCE.length);
        Runtime.getRuntime().halt(STATUS);
    }
}
