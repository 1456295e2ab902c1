package io.verbsim.cli.traffic;

import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.TransportType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/** The stay of one client: it connects two nodes, runs some rounds of requests, and leaves without tidying up. */
final class Visit {
    private static final int MEAN_ROUNDS = 40;
    private static final int MAX_BURST = 8;
    private static final int ROUNDS_PER_LOAN = 6;
    private static final int BURSTS_PER_LATE_RECEIVE = 16;
    private static final Duration LATENESS = Duration.ofMillis(10);

    /** 5.12 ms. */
    private static final int RNR_TIMER = 18;

    private final End requester;
    private final End responder;
    private final RandomGenerator random;
    private final Pace pace;
    private final Totals totals;
    private final List<Operation> operations;
    private final int mtu;
    private final boolean narrow;
    private final boolean iwarp;

    /** The MTU is that of the narrowest link between the two. */
    Visit(Context from, Context to, int mtu, RandomGenerator random, Pace pace, Totals totals) {
        this.random = random;
        this.pace = pace;
        this.totals = totals;
        requester = End.create(from);
        responder = End.create(to);
        operations = Burst.OPERATIONS.stream()
                .filter(from.device().operations()::contains)
                .filter(to.device().operations()::contains)
                .toList();
        this.mtu = mtu;
        narrow = mtu < Math.min(from.port().activeMtu(), to.port().activeMtu());
        iwarp = !narrow
                && from.device().transports().contains(TransportType.IWARP)
                && to.device().transports().contains(TransportType.IWARP);
    }

    void run() {
        connect();
        Loans loans = new Loans(requester, responder, random, totals);
        for (int rounds = random.nextInt(MEAN_ROUNDS / 2, MEAN_ROUNDS * 3 / 2); rounds > 0; rounds--) {
            boolean loan = oneIn(ROUNDS_PER_LOAN);
            int requests = loan ? Loans.REQUESTS : 1 + random.nextInt(MAX_BURST);
            if (!pace.admit(requests)) {
                return;
            }
            if (loan) {
                loans.lend();
            } else {
                start(requests).verify(totals);
            }
        }
        switch (random.nextInt(4)) {
            case 0 -> loans.overstay();
            // It leaves with these in flight.
            case 1 -> start(MAX_BURST);
            default -> {}
        }
    }

    private void connect() {
        if (narrow) {
            // The connection manager knows only the two ports.
            QueuePair.connect(
                    requester.qp(), responder.qp(), QpAttributes.none().pathMtu(mtu));
        } else if (iwarp || random.nextBoolean()) {
            try (Listener listener = responder.context().listen(0)) {
                Connection connection = requester
                        .qp()
                        .startConnect(responder.context().node(), listener.port(), ConnectionOptions.defaults());
                listener.await(End.TIMEOUT).accept(responder.qp());
                connection.awaitEstablished();
            }
        } else {
            QueuePair.connect(requester.qp(), responder.qp());
        }
        if (!iwarp) {
            responder.qp().modify(QpAttributes.to(QueuePair.State.RTS).minRnrTimer(RNR_TIMER));
        }
    }

    private Burst start(int requests) {
        List<Operation> chosen = new ArrayList<>();
        random.ints(requests, 0, operations.size()).mapToObj(operations::get).forEach(chosen::add);
        if (iwarp) {
            // Only a read shows that the writes before it have landed.
            chosen.set(requests - 1, Operation.RDMA_READ);
        }
        Burst burst = new Burst(requester, responder, chosen, random);
        if (!iwarp && oneIn(BURSTS_PER_LATE_RECEIVE)) {
            burst.postRequests();
            pace.pause(LATENESS);
            burst.postReceives();
        } else {
            burst.postReceives();
            burst.postRequests();
        }
        return burst;
    }

    private boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }
}
