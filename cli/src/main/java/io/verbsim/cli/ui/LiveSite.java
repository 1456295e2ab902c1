package io.verbsim.cli.ui;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.CharMatcher;
import com.google.common.base.Suppliers;
import com.google.common.net.HostAndPort;
import com.google.common.primitives.Ints;
import io.grpc.StatusRuntimeException;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.verbsim.cli.fault.FaultCommand;
import io.verbsim.cli.fault.FaultOptions;
import io.verbsim.cli.output.Json;
import io.verbsim.internal.security.Credentials;
import io.verbsim.runtime.web.Reply;
import io.verbsim.runtime.web.Site;
import io.verbsim.sdk.Faults;
import io.verbsim.sdk.RefusedException;
import io.verbsim.sdk.VerbsimException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/**
 * The page of a fabric in this process. It is a client of that fabric, on threads of its own, and does nothing until a
 * browser asks.
 */
public final class LiveSite implements Site, AutoCloseable {
    private static final int THREADS = 2;
    private static final int MAX_WAITING = 256;
    private static final int MAX_QP_NUMBER = 0xff_ffff;

    /** Any number of tabs cost the fabric no more overviews than one in this time. */
    private static final Duration OVERVIEW_LASTS = Duration.ofMillis(500);

    /** @param sampledMs when it was made, by a steady clock, from which the page works out the links' rates */
    private record LiveOverview(@JsonUnwrapped Views.Overview overview, int fabricPort, long sampledMs) {}

    /** A request that the page would not make. */
    private static final class BadRequest extends RuntimeException {
        BadRequest(String sentence) {
            super(sentence);
        }
    }

    private final HostAndPort fabric;
    private final Credentials credentials;
    private final Supplier<ObjectMapper> json = Suppliers.memoize(Json::mapper);
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS,
            THREADS,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MAX_WAITING),
            new DefaultThreadFactory("verbsim-page", true));
    private volatile Supplier<Reply> overview = newOverviews();
    private @Nullable Views views;

    /** The credentials are those with which the fabric's own process calls it. */
    public LiveSite(HostAndPort fabric, Credentials credentials) {
        this.fabric = fabric;
        this.credentials = credentials;
    }

    /** Where a browser finds the page of a fabric. */
    public static String address(String host, int httpPort, boolean tls) {
        return (tls ? "https://" : "http://") + HostAndPort.fromParts(host, httpPort) + "/";
    }

    @Override
    public CompletableFuture<Reply> answer(Request request) {
        try {
            return CompletableFuture.supplyAsync(
                    () -> request.path().startsWith(DATA) ? data(request) : file(request.path()), threads);
        } catch (RejectedExecutionException full) {
            return CompletableFuture.completedFuture(Reply.plain(
                    HttpResponseStatus.SERVICE_UNAVAILABLE, "The fabric has too many requests of the page to answer."));
        }
    }

    @Override
    public synchronized void close() {
        threads.shutdownNow();
        if (views != null) {
            views.close();
        }
    }

    private static Reply file(String path) {
        String name = path.equals("/") ? "index.html" : CharMatcher.is('/').trimLeadingFrom(path);
        return Assets.find(name)
                .map(text -> new Reply(
                        HttpResponseStatus.OK, Assets.contentType(name), text.getBytes(StandardCharsets.UTF_8)))
                .orElseGet(() -> Reply.plain(
                        HttpResponseStatus.NOT_FOUND,
                        "the page is at /, and the other paths are /healthz, /readyz and /metrics"));
    }

    private Reply data(Request request) {
        String name = request.path().substring(DATA.length());
        try {
            return request.changes() ? change(name, request.query()) : read(name, request.query());
        } catch (RefusedException refused) {
            return Reply.plain(HttpResponseStatus.UNPROCESSABLE_ENTITY, refused.sentence());
        } catch (ParameterException badFault) {
            return Reply.plain(
                    HttpResponseStatus.UNPROCESSABLE_ENTITY,
                    String.valueOf(Objects.requireNonNullElse(badFault.getCause(), badFault)
                            .getMessage()));
        } catch (BadRequest | DateTimeParseException bad) {
            return Reply.plain(HttpResponseStatus.BAD_REQUEST, String.valueOf(bad.getMessage()));
        } catch (VerbsimException | StatusRuntimeException unanswered) {
            return Reply.plain(HttpResponseStatus.BAD_GATEWAY, String.valueOf(unanswered.getMessage()));
        }
    }

    private Reply read(String name, Map<String, String> query) {
        return switch (name) {
            case "overview" -> overview.get();
            case "node" -> reply(views().node(required(query, "node")));
            case "rings" -> reply(views().rings(required(query, "node"), qpNumber(query)));
            case "ladder" ->
                reply(views().ladder(new Subject(
                        required(query, "node"),
                        query.containsKey("qp") ? qpNumber(query) : null,
                        query.get("time"),
                        query.get("code"))));
            default -> Reply.plain(HttpResponseStatus.NOT_FOUND, "there is no such data");
        };
    }

    private Reply change(String name, Map<String, String> query) {
        Faults faults = views().cluster.faults();
        Object outcome = switch (name) {
            case "add-fault" ->
                FaultCommand.Row.of(faults.addLasting(
                        FaultOptions.parse(required(query, "words"), new CommandLine(CommandSpec.create()))));
            case "remove-fault" -> FaultCommand.Row.of(faults.remove(required(query, "name")));
            case "release-fault" -> faults.release(required(query, "name"), Integer.MAX_VALUE);
            default -> throw new BadRequest("there is no such change");
        };
        overview = newOverviews();
        return reply(outcome);
    }

    private Supplier<Reply> newOverviews() {
        return Suppliers.memoizeWithExpiration(
                () -> reply(new LiveOverview(
                        views().overview(Instant.MIN),
                        fabric.getPort(),
                        TimeUnit.NANOSECONDS.toMillis(System.nanoTime()))),
                OVERVIEW_LASTS);
    }

    private synchronized Views views() {
        if (views == null) {
            views = new Views(fabric, credentials);
        }
        return views;
    }

    private Reply reply(Object value) {
        try {
            return new Reply(
                    HttpResponseStatus.OK, "application/json", json.get().writeValueAsBytes(value));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String required(Map<String, String> query, String name) {
        String value = query.get(name);
        if (value == null) {
            throw new BadRequest("the request needs the parameter " + name);
        }
        return value;
    }

    private static int qpNumber(Map<String, String> query) {
        Integer number = Ints.tryParse(required(query, "qp"));
        if (number == null || number < 0 || number > MAX_QP_NUMBER) {
            throw new BadRequest("qp must be a number from 0 to " + MAX_QP_NUMBER);
        }
        return number;
    }
}
