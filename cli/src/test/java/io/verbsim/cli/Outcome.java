package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Map;

/** How a command ended, and what it printed. */
public record Outcome(int status, String out, String err) {
    /** Runs the command in this JVM. */
    static Outcome of(Map<String, String> environment, String commandLine) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        String[] arguments =
                Splitter.on(' ').omitEmptyStrings().splitToList(commandLine).toArray(String[]::new);
        int status = Verbsim.commandLine(environment, arguments)
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
        return new Outcome(status, out.toString(), err.toString());
    }

    static Outcome of(String commandLine) {
        return of(Map.of(), commandLine);
    }

    /** Holds a loopback port on which nothing listens. */
    static Socket deadPort() throws IOException {
        Socket socket = new Socket();
        socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        return socket;
    }

    /** On a busy machine, any run of {@code flows} may last long enough to show its progress. */
    public String succeeded() {
        assertThat(status).as(err).isZero();
        assertThat(err.lines()).allMatch(line -> line.matches("verbsim: at .* are under way"));
        return out;
    }

    /** Returns the one line of the error. */
    public String failedWith(int expected) {
        assertThat(status).as(err).isEqualTo(expected);
        assertThat(err.lines()).hasSize(1);
        return err.strip();
    }
}
