package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The preload library itself is built with sanitizers, and programs run on it with the checker on. */
@Tag("slow")
final class SanitizersIT {
    @RegisterExtension
    static final RunRig RIG = new RunRig("cc", "ip", "rping", "ibv_rc_pingpong", "ib_write_bw");

    @RegisterExtension
    final Processes processes = new Processes();

    /**
     * ThreadSanitizer cannot see that the connection manager's events order the threads of rping, which also closes its channel
     * while one of them waits there.
     */
    private static final String RPING = "TSAN_OPTIONS=intercept_intrin=0:suppressions=rping.txt rping -C 20 -V";

    /** They run on hns, which alone has {@code ibv_wr_*}. */
    private static final List<String> SERVERS =
            List.of("ibv_rc_pingpong -g 0 -n 50 -e -N", RPING + " -s", "ib_write_bw -F -R -n 100 -p 5000");

    private static final String CLIENTS = """
            ip address show rdma0
            ibv_rc_pingpong -g 0 -n 50 -e -N node-a
            %s -c -a node-a
            ib_write_bw -F -R -n 100 -p 5000 node-a
            """.formatted(RPING);

    @ParameterizedTest
    @CsvSource({"'address,undefined', asan", "thread, tsan"})
    void sanitizerFindsNothing(String sanitizers, String runtime) throws Exception {
        Files.writeString(RIG.guest().home.resolve("rping.txt"), "race:rdma_destroy_event_channel\n");
        String cases = each("hooks", "cancellation signals posting_in_a_poll posting_in_a_child probing netlink")
                + each("card", "resizing reregistering datagrams answers paths closing_all direct direct_and_driver")
                + each("cases", "refusals query unmapped_region flush window multicast async_events")
                + each("pinning", "munmap syscall mremap part mprotect fixed madvise shared long truncating")
                + each("races", "'source-before-answer bug' 'extended-poll bug' 'unmapped-target bug'");
        String preload = preloadWith(sanitizers, runtime);
        List<String> orders = new ArrayList<>();
        SERVERS.forEach(server -> Collections.addAll(orders, "--server", "node-a", preload + server));
        Collections.addAll(orders, "--on", "node-b", preload + CLIENTS + "echo passed");
        Collections.addAll(orders, "--on", "node-c", preload + cases + "echo passed");

        assertThat(outputOf(orders)).contains("node-b | passed", "node-c | passed");
    }

    /** The other sanitizers bring allocators of their own, which leave the hooks of glibc's idle. */
    @Test
    void hooksOfTheAllocatorHaveNoUndefinedBehaviour() throws Exception {
        String cases = each("pinning", "free trim kept malloc_trim thread shmdt unsharing cached_stack")
                + each("races", "'freed-source bug'");

        assertThat(outputOf(List.of("--on", "node-c", preloadWith("undefined", "ubsan") + cases + "echo passed")))
                .contains("node-c | passed");
    }

    /** Some cases make mistakes on purpose, so the run's own verdict says nothing. */
    private static String outputOf(List<String> orders) throws Exception {
        String output = RIG.run("--check --devices hns,hns,mlx4 --time-limit 120s", orders.toArray(String[]::new))
                .output();
        assertThat(output).doesNotContain("Sanitizer", "runtime error");
        return output;
    }

    private static String each(String program, String cases) throws Exception {
        return "for name in %s; do echo $name; %s $name; done\n"
                .formatted(cases, RIG.guest().compile("cc", program, "-libverbs -lmlx4"));
    }

    /**
     * Builds the library, and returns the lines that put a script's programs on it. Their own leaks are not looked for. Nor are
     * cycles of locks, since ThreadSanitizer does not see that a driver gives up the doorbell page while it waits. Its build lacks
     * threads.c, whose code starts a thread before ThreadSanitizer knows of it.
     */
    private String preloadWith(String sanitizers, String runtime) throws Exception {
        String library = RIG.guest().home.resolve(runtime + ".so").toString();
        String build = """
                umask 022
                cp -r ../preload/src/main "$1.src"
                if [ "$2" = tsan ]; then rm "$1.src/c/threads.c"; fi
                sh "$1.src/compile.sh" "$0" "$1"
                test -f "$1"
                """;
        processes
                .start(
                        Map.of("CFLAGS", "-g1 -fno-sanitize-recover=all -fsanitize=" + sanitizers),
                        List.of("sh", "-ec", build, System.getProperty("java.home"), library, runtime))
                .finish()
                .succeeded();
        return """
                set -e
                export LSAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=detect_deadlocks=0
                export LD_PRELOAD=$(cc -print-file-name=lib%s.so):%s
                """.formatted(runtime, library);
    }
}
