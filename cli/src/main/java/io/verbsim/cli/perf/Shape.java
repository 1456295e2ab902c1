package io.verbsim.cli.perf;

import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;

/**
 * The connections and queues of a test.
 *
 * @param depth how many requests each QP has outstanding
 * @param signalEvery how many requests one completion stands for, at most the depth
 * @param chain how many requests one post carries, at most the depth
 * @param inlineSize messages up to this size go inline
 * @param connectionManager whether the QPs are connected by it, which two cxgb3 nodes need for iWARP
 */
public record Shape(
        PerfTest test,
        QueuePair.Type type,
        int size,
        int qps,
        int depth,
        int signalEvery,
        int chain,
        int inlineSize,
        boolean connectionManager,
        QpAttributes attributes) {}
