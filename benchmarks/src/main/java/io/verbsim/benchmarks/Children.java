package io.verbsim.benchmarks;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The processes that a benchmark has started. They end with it. */
final class Children implements AutoCloseable {
    private final List<Process> started = new CopyOnWriteArrayList<>();

    Children() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    Process start(Map<String, String> environment, List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().keySet().removeIf(name -> name.startsWith("VERBSIM_"));
        builder.environment().putAll(environment);
        Process process = builder.start();
        started.add(process);
        return process;
    }

    /** Runs the launcher, as a user does. */
    Process verbsim(String arguments) throws IOException {
        return start(Map.of(), Splitter.on(' ').splitToList("./verbsim " + arguments));
    }

    /** Runs a class of this module in a JVM with default settings. */
    Process java(Class<?> main, String... arguments) throws IOException {
        List<String> command = Lists.newArrayList(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName());
        Collections.addAll(command, arguments);
        return start(Map.of(), command);
    }

    /** For a program that cannot pick its own. */
    static int freePort() throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return free.getLocalPort();
        }
    }

    /** Reads up to the first line that matches, and returns the pattern's first group. */
    static String await(Process process, String pattern) throws IOException {
        BufferedReader lines = process.inputReader();
        for (String line; (line = lines.readLine()) != null; ) {
            Matcher matcher = Pattern.compile(pattern).matcher(line);
            if (matcher.find()) {
                return matcher.group(1);
            }
        }
        throw new IOException("Process " + process.pid() + " ended without printing " + pattern + ".");
    }

    /** As {@link #await}, and then waits for the process to end, so that it does not disturb the next. */
    static double figure(Process process, String pattern) throws IOException {
        double figure = Double.parseDouble(await(process, pattern));
        process.onExit().join();
        return figure;
    }

    @Override
    public void close() {
        started.forEach(Process::destroy);
        started.forEach(process -> process.onExit().join());
    }
}
