package io.verbsim.runtime.web;

import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The pages of an HTTP port, and under {@link #DATA} the data that they read and change. */
public interface Site {
    /** Only paths that start with this need the token, and only they may show or change the cluster. */
    String DATA = "/api/";

    /**
     * A request that the guard has let through.
     *
     * @param changes whether it is a POST, and not a GET or a HEAD
     * @param path as it was sent, so that the site and the guard cannot read it differently
     * @param query the first value of each parameter
     */
    record Request(boolean changes, String path, Map<String, String> query) {}

    /** Called on the host's thread, which it must not keep waiting. The answer is cancelled if the browser leaves. */
    CompletableFuture<Reply> answer(Request request);
}
