package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Stock programs get what Linux and a card would give them. The programs say what that is. */
@Tag("slow")
final class CardIT {
    @RegisterExtension
    static final StockRig RIG = new StockRig("mlx4", false);

    @RegisterExtension
    static final StockRig DOOMED = new StockRig("mlx4", true);

    @RegisterExtension
    static final StockRig FROZEN = new StockRig("mlx4", true);

    @RegisterExtension
    final Processes processes = new Processes();

    @BeforeEach
    void start() throws Exception {
        RIG.start();
    }

    @ParameterizedTest
    @CsvSource({
        "munmap, true",
        "malloc_trim, true",
        "shmdt, true",
        "thread, true",
        "unsharing, true",
        "mprotect, false",
        "syscall, true",
        "fixed, true",
        "madvise, true",
        "mremap, true",
        "free, true",
        "trim, true",
        "part, true",
        "dlclose, true",
        "stack, true",
        "c11_stack, true",
        "large_stack, true",
        "long, true",
        "truncating, true",
        "truncating_syscall, true",
        "unseen, true",
        "guard, true",
        "punching, true",
        "cached_stack, false",
        "refused, false",
        "kept, false",
        "same_file, false",
        "lazy_free, false",
        "racing, false",
        "moving, false",
        "shared, false"
    })
    void regionKeepsItsPages(String way, boolean stale) throws Exception {
        long before = staleUses();

        String plugin = "PLUGIN=" + RIG.compile("plugin", "-shared", "-fPIC");
        RIG.on("node-a", "env", plugin, RIG.compile("pinning"), way).finish().succeeded();

        assertThat(staleUses() - before).isEqualTo(stale ? 1 : 0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "resizing",
                "reregistering",
                "datagrams",
                "answers",
                "paths",
                "main_exits",
                "closing_all",
                "direct",
                "backlog",
                "direct_and_driver",
                "many_doorbells"
            })
    void answersAreACards(String name) throws Exception {
        RIG.on("node-a", RIG.compile("card"), name).finish().succeeded();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cancellation",
                "signals",
                "closing_in_a_handler",
                "posting_in_a_poll",
                "posting_in_a_child",
                "probing",
                "netlink"
            })
    void hooksKeepWhatLibcAndTheDriverPromise(String name) throws Exception {
        RIG.on("node-a", RIG.compile("hooks"), name).finish().succeeded();
    }

    @Test
    void armingFiresOnceForWhatIsUnpolledAndExplainSaysWhenItWillNot() throws Exception {
        Running program = RIG.on("node-a", RIG.compile("card"), "arming");
        program.awaitLine("armed");

        assertThat(RIG.ask("explain node-a").out()).containsPattern("CQ \\d+ is armed, but holds 1 ");

        program.say("");
        program.finish().succeeded();
    }

    @Test
    void sendFromBeforeRtsWaitsForTheNextDoorbellAndExplainSaysSo() throws Exception {
        Running program = RIG.on("node-a", RIG.compile("card"), "early_send");
        program.awaitLine("ready");

        Servers.until(() -> RIG.ask("explain node-a").out().contains("1 send from before it reached RTS"));

        program.say("");
        program.finish().succeeded();
    }

    @Test
    void signalEndsAProgramWhoseAgentDoesNotAnswer() throws Exception {
        int bySigalrm = 128 + 14;
        Running program = FROZEN.start().on("node-a", FROZEN.compile("hooks"), "silent_agent");
        program.awaitLine("open");
        String stop = "kill -STOP " + FROZEN.agent(0).handle().pid();
        processes.start(List.of("sh", "-c", stop)).finish().succeeded();

        program.say("");

        assertThat(program.finish().status()).isEqualTo(bySigalrm);
    }

    @Test
    void deadAgentIsAFatalErrorOfTheDevice() throws Exception {
        Running program = DOOMED.start().on("node-a", DOOMED.compile("card"), "agent_dies");
        program.awaitLine("open");

        DOOMED.agent(0).handle().destroyForcibly();

        assertThat(program.finish()).isEqualTo(new Outcome(0, "open\n", "verbsim: the node's agent has stopped\n"));
    }

    @Test
    void sharedRegionKeepsItsPagesInAProgramWithItsOwnAllocator() throws Exception {
        long before = staleUses();

        RIG.on("node-a", RIG.compile("pinning", "src/test/c/own_allocator.c"), "unsharing")
                .finish()
                .succeeded();

        assertThat(staleUses() - before).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"address, munmap", "address, long", "thread, munmap", "thread, long"})
    void regionKeepsItsPagesUnderASanitizer(String sanitizer, String way) throws Exception {
        long before = staleUses();

        RIG.exec("node-a", "env", "LSAN_OPTIONS=detect_leaks=0", RIG.compile("pinning", "-fsanitize=" + sanitizer), way)
                .finish()
                .succeeded();

        assertThat(staleUses() - before).isEqualTo(1);
    }

    /** No tool can know of the bytes that a card stores, so Valgrind is not asked about those. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "valgrind -q --undef-value-errors=no --error-exitcode=9",
                "gdb -q -batch -return-child-result -ex run --args"
            })
    void programRunsUnder(String tool) throws Exception {
        processes.require(tool.substring(0, tool.indexOf(' ')), "--version");

        Outcome outcome = RIG.on("node-a", "sh", "-c", tool + " " + RIG.compile("pinning") + " munmap")
                .finish();

        assertThat(outcome.status()).as("%s", outcome).isZero();
    }

    @Test
    void toolsThatReadSysfsSeeThePortAsItIsNow() throws Exception {
        processes.require("sh", "-c", "command -v ibstat");
        assertThat(RIG.on("node-a", "ibstat").finish().succeeded())
                .contains("CA 'mlx4_0'", "State: Active", "Rate: 40");

        try (Fault cut = RIG.cluster().faults().add(FaultSpec.linkDown().node("node-a"))) {
            Servers.until(
                    () -> RIG.on("node-a", "ibstatus").finish().succeeded().contains("1: DOWN"));
        }
        Servers.until(() -> RIG.on("node-a", "ibstatus").finish().succeeded().contains("4: ACTIVE"));
    }

    @Test
    void cxxLibraryReachesTheDevicesFiles() throws Exception {
        processes.require("c++", "--version");
        String program = RIG.home().resolve("streams").toString();
        Files.writeString(Path.of(program + ".cc"), """
                #include <filesystem>
                #include <fstream>
                #include <iostream>
                int main() {
                    for (auto &file : std::filesystem::directory_iterator("/sys/class/infiniband/mlx4_0/ports/1/hw_counters"))
                        std::cout << file.path().filename().string() << '=' << std::ifstream(file.path()).rdbuf();
                }""");
        processes
                .start(List.of("c++", "-std=c++17", "-o", program, program + ".cc"))
                .finish()
                .succeeded();

        assertThat(RIG.on("node-a", program).finish().succeeded()).contains("sq_num_tree=0\n");
    }

    @Test
    void programInAnotherNetworkNamespaceIsToldSo() throws Exception {
        processes.require("unshare", "--map-current-user", "--net", "true");

        Outcome outcome = RIG.on("node-a", "unshare", "--map-current-user", "--net", "ibv_devinfo")
                .finish();

        assertThat(outcome.err()).contains("another network namespace");
    }

    private static long staleUses() {
        return RIG.cluster().incidents().stream()
                .filter(incident -> incident.code().equals("STALE_REGISTRATION"))
                .count();
    }
}
