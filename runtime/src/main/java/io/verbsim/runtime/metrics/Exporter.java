package io.verbsim.runtime.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;

/**
 * The meters of a process and its JVM, in Prometheus's text format. It is thread-safe. Values are read during a scrape,
 * on the thread of the host that serves it.
 */
public final class Exporter implements AutoCloseable {
    public static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    /** Kubernetes has its own {@code node}. */
    public static final String NODE_LABEL = "verbsim_node";

    private static final String PREFIX = "verbsim.";

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final JvmGcMetrics collections = new JvmGcMetrics();
    private final List<Runnable> refreshers = new CopyOnWriteArrayList<>();
    private final Map<String, Map<Labels, LatencyHistogram>> histograms = new ConcurrentHashMap<>();

    /** Micrometer holds the source of a value only weakly. */
    private final Map<Meter.Id, LongSupplier> sources = new ConcurrentHashMap<>();

    public Exporter() {
        registry.config()
                .meterFilter(new MeterFilter() {
                    @Override
                    public Meter.Id map(Meter.Id id) {
                        return id.getName().startsWith(PREFIX) ? id : id.withName(PREFIX + id.getName());
                    }
                })
                // The machine is not ours to report, and Prometheus wants no time in nanoseconds.
                .meterFilter(MeterFilter.denyNameStartsWith(PREFIX + "system."))
                .meterFilter(MeterFilter.denyNameStartsWith(PREFIX + "process.cpu.time"));
        collections.bindTo(registry);
        new JvmMemoryMetrics().bindTo(registry);
        new JvmThreadMetrics().bindTo(registry);
        new ProcessorMetrics().bindTo(registry);
        new FileDescriptorMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
    }

    public MeterRegistry registry() {
        return registry;
    }

    public Meter counter(String name, String help, Tags tags, LongSupplier count) {
        return counter(name, help, tags, count, 1);
    }

    /** It is exported in seconds. */
    public Meter timeCounter(String name, String help, Tags tags, LongSupplier nanoseconds) {
        return counter(name, help, tags, nanoseconds, 1e9);
    }

    private Meter counter(String name, String help, Tags tags, LongSupplier count, double perUnit) {
        Meter counter = FunctionCounter.builder(name, count, source -> (double) source.getAsLong() / perUnit)
                .description(help)
                .tags(tags)
                .register(registry);
        sources.put(counter.getId(), count);
        return counter;
    }

    public Meter gauge(String name, String help, Tags tags, LongSupplier value) {
        return Gauge.builder(name, value::getAsLong)
                .description(help)
                .tags(tags)
                .register(registry);
    }

    /** The name ends in {@code .seconds}. */
    public void histogram(String name, String help, Tags tags, LatencyHistogram histogram) {
        Labels.Builder labels = Labels.builder();
        tags.forEach(tag -> labels.label(tag.getKey(), tag.getValue()));
        histograms.computeIfAbsent(name, unused -> newFamily(name, help)).put(labels.build(), histogram);
    }

    public void remove(Meter meter) {
        registry.remove(meter);
        sources.remove(meter.getId());
    }

    /** For meters that come and go, which the task adds and removes. */
    public void beforeScrape(Runnable refresher) {
        refreshers.add(refresher);
    }

    public String scrape() {
        refreshers.forEach(Runnable::run);
        return registry.scrape(CONTENT_TYPE);
    }

    @Override
    public void close() {
        collections.close();
        registry.close();
    }

    private Map<Labels, LatencyHistogram> newFamily(String name, String help) {
        Map<Labels, LatencyHistogram> members = new ConcurrentHashMap<>();
        registry.getPrometheusRegistry().register(() -> {
            HistogramSnapshot.Builder family =
                    HistogramSnapshot.builder().name(name.replace('.', '_')).help(help);
            members.forEach((labels, histogram) -> family.dataPoint(histogram.snapshot(labels)));
            return family.build();
        });
        return members;
    }
}
