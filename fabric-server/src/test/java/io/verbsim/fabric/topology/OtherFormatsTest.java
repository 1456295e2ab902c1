package io.verbsim.fabric.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The topology files of other tools, and the fat tree. */
final class OtherFormatsTest {
    private static final String HPCC = "3 1 2\n0\n0 1 100Gbps 0.001ms 0\n0 2 12.5GBps 1000ns 0\n";
    private static final String SLURM = "SwitchName=leaf Nodes=n[1-2]\n";
    private static final String IBLINKINFO = """
Switch: 0x0000000000001000 edge:
           1    1[  ] ==( 4X      25.78125 Gbps Active/  LinkUp)==>       2    1[  ] "left" ( )
           1    2[  ] ==( 4X      25.78125 Gbps Active/  LinkUp)==>       3    1[  ] "right" ( )
""";
    private static final String PORTS = """
CA     2  1 0x0000000000002001 4x EDR - SW     1  1 0x0000000000001000 ( 'left' - 'edge' )
SW     1  1 0x0000000000001000 4x EDR - CA     2  1 0x0000000000002001 ( 'edge' - 'left' )
SW     1  2 0x0000000000001000 4x EDR - CA     3  1 0x0000000000003001 ( 'edge' - 'right' )
""";
    private static final String DISCOVERED = """
Switch 36 "S-1"
[1] "H-1"[1]
[2] "H-2"[1]

Ca 1 "H-1"
[1] "S-1"[1]

Ca 1 "H-2"
[1] "S-1"[2]
""";

    @ParameterizedTest
    @ValueSource(strings = {HPCC, SLURM, IBLINKINFO, PORTS, DISCOVERED})
    void isReadHoweverItWasSaved(String text) {
        Topology clean = Readers.parse(text);
        assertThat(clean.switches()).hasSize(1);
        assertThat(clean.hosts()).hasSize(2);
        assertThat(clean.links()).hasSize(2);
        assertThat(Readers.parse("\r\n# a title\r\n" + text.replace("\n", "  \r\n")))
                .isEqualTo(clean);
    }

    @ParameterizedTest
    @ValueSource(strings = {HPCC, IBLINKINFO, PORTS})
    void linksHaveTheirRates(String text) {
        assertThat(Readers.parse(text).links()).allMatch(link -> link.traits().bitsPerSecond() == 100_000_000_000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {IBLINKINFO, PORTS, DISCOVERED})
    void warningOfTheToolIsPassedOverAndSaid(String text) {
        FabricFile file = Readers.READER.parse(
                "f", "ibwarn: [100] mad_rpc: _do_madrpc failed; dport (DR path slid 0; dlid 0; 0,1,9)\n" + text);
        assertThat(file.topology()).isEqualTo(Readers.parse(text));
        assertThat(file.omissions()).singleElement().asString().contains("a warning of the tool", "line 1");
    }

    @Test
    void cableFromASwitchToItselfIsSaid() {
        assertThat(Readers.READER
                        .parse(
                                "f",
                                DISCOVERED.replace("[2] \"H-2\"[1]", "[2] \"H-2\"[1]\n[3] \"S-1\"[4]\n[4] \"S-1\"[3]"))
                        .omissions())
                .singleElement()
                .asString()
                .contains("to itself");
    }

    @Test
    void gpusOfSimAiUseTheirNetworkLinksAndLossIsAFault() {
        FabricFile file = Readers.READER.parse(
                "f",
                "4 2 1 1 4 A100\n2 3\n0 2 2880Gbps 0.000025ms 0\n1 2 2880Gbps 0.000025ms 0\n0 3 400Gbps 0.0005ms 0\n1 3 400Gbps 0.0005ms 0.01\n");
        assertThat(file.topology().links()).extracting(LinkSpec::name).containsExactly("0:3", "1:3");
        assertThat(file.faults())
                .singleElement()
                .satisfies(fault -> assertThat(fault.get("probability").text()).isEqualTo("0.01"));
        assertThat(file.omissions()).singleElement().asString().contains("NVLink");
    }

    @Test
    void slurmExpandsItsLists() {
        assertThat(Readers.parse(
                                "switchname=top Switches=s[0-1]\nSwitchName=s0 Nodes=r[1-2]n[08-09],login\nSwitchName=s1 Nodes=x")
                        .hosts())
                .extracting(HostSpec::name)
                .containsExactly("r1n08", "r1n09", "r2n08", "r2n09", "login", "x");
    }

    @Test
    void badFilesGetTheirLine() {
        Readers.assertRefused(HPCC.replace("3 1 2", "3 1 3"), 1, "declares 3 links, but has 2");
        Readers.assertRefused(HPCC.replace("0 2 12", "0 7 12"), 4, "the id of a node");
        Readers.assertRefused("SwitchName=s Nodes=n[1-999999999]", 1, "at most 16384 names");
        assertThatThrownBy(() -> Readers.parse("graph G {\n a -- b: [\n}"))
                .hasMessageContaining("format")
                .hasMessageNotContaining("expected");
    }

    @Test
    void fatTreeUsesEveryPort() {
        Topology tree = Readers.parse("{version: 1, fat_tree: {k: 4}}");
        assertThat(tree.hosts()).hasSize(16);
        assertThat(tree.switches())
                .hasSize(20)
                .allSatisfy(name -> assertThat(tree.links())
                        .filteredOn(link -> link.a().equals(name) || link.b().equals(name))
                        .hasSize(4));
    }
}
