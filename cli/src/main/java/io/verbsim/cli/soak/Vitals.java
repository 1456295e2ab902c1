package io.verbsim.cli.soak;

import com.sun.management.UnixOperatingSystemMXBean;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.ResourceLeakDetectorFactory;
import io.netty.util.internal.PlatformDependent;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.Scanner;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What a JVM holds after a full collection.
 *
 * @param leakedBuffers Netty buffers that were collected unreleased; those with the same history count once
 */
public record Vitals(long heapBytes, long directBytes, long threads, long openFiles, long leakedBuffers) {
    private static final AtomicLong LEAKS = new AtomicLong();

    /** Has Netty track every buffer of this JVM. It must be called before the first is made. */
    public static void watchForLeaks() {
        System.setProperty("io.netty.leakDetection.level", "paranoid");
        System.setProperty("io.netty.leakDetection.acquireAndReleaseOnly", "true");
        ResourceLeakDetectorFactory.setResourceLeakDetectorFactory(new ResourceLeakDetectorFactory() {
            @Override
            @SuppressWarnings("deprecation")
            public <T> ResourceLeakDetector<T> newResourceLeakDetector(Class<T> type, int interval, long unused) {
                ResourceLeakDetector<T> detector = new ResourceLeakDetector<>(type, interval);
                detector.setLeakListener((resource, history) -> LEAKS.incrementAndGet());
                return detector;
            }
        });
    }

    /** Of this JVM. */
    public static Vitals take() {
        // Netty looks for collected buffers when it makes a new one, and the JVM queues them a moment after collecting.
        for (int round = 0; round < 2; round++) {
            System.gc();
            ByteBufAllocator.DEFAULT.directBuffer(1).release();
        }
        long heap = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
        long direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
        return new Vitals(
                heap,
                // Depending on the JDK, Netty's memory is either among the JVM's buffers or only in its own count.
                Math.max(direct, PlatformDependent.usedDirectMemory()),
                ManagementFactory.getThreadMXBean().getThreadCount(),
                ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getOpenFileDescriptorCount(),
                LEAKS.get());
    }

    public String toLine() {
        return heapBytes + " " + directBytes + " " + threads + " " + openFiles + " " + leakedBuffers;
    }

    public static Vitals parse(String line) {
        Scanner fields = new Scanner(line);
        return new Vitals(
                fields.nextLong(), fields.nextLong(), fields.nextLong(), fields.nextLong(), fields.nextLong());
    }
}
