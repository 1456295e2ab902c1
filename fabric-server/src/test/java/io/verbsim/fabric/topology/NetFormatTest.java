package io.verbsim.fabric.topology;

import static io.verbsim.fabric.topology.Readers.assertRefused;
import static io.verbsim.fabric.topology.Readers.parse;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.wire.LinkLayer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class NetFormatTest {
    /** Made up after the grammar of ibnetdiscover(8). The adapter's second port is listed ahead of its first. */
    private static final String DISCOVERED = """
            #
            # Topology file: generated on some day
            #

            Chassis 1 (guid 0x10)
            Hostname: director

            vendid=0x2c9
            devid=0xd2f0
            sysimgguid=0x10\t\t# Chassis 1
            switchguid=0xa(a)
            Switch\t36 "S-0a"\t\t# "rack #1 "top"" enhanced port 0 lid 1 lmc 0
            [1][ext 7]\t"H-01"[2](3) \t\t# "twin 1xSDR" lid 4 4xQDR
            [35]\t"S-0b"[35]\t\t# "spare" lid 2 4xHDR s=4 w=2 v=4
            [36]\t"S-0b"[36]\t\t# "spare" lid 2 2xNDR

            Non-Chassis Nodes

            switchguid=0xb(b)
            Switch\t36 "S-0b"\t\t# "spare" base port 0 lid 2 lmc 0
            [1]\t"H-01"[1](2) \t\t# "twin 1xSDR" lid 3 4xFDR10
            [35]\t"S-0a"[35][ext 1]\t\t# "rack #1 "top"" lid 1 4xHDR
            [36]\t"S-0a"[36]\t\t# "rack #1 "top"" lid 1 2xNDR

            caguid=0x1
            Ca\t2 "H-01"\t\t# "twin 1xSDR"
            [2](3) \t"S-0a"[1]\t\t# lid 4 lmc 0 "rack #1 "top"" lid 1 4xQDR
            [1](2) \t"S-0b"[1]\t\t# lid 3 lmc 0 "spare" lid 2 4xFDR10
            """;

    private static final String IBSIM = """
            Switch 4 "S"
            [1] "first host"[1]
            [2] "H2" [1] w=4

            Hca 1 "first host"
            [1] "S"[1]

            Hca \t1 "H2"
            """;

    @Test
    void eachCableIsOneLinkAndAHostsLowestPortComesFirst() {
        assertThat(parse(DISCOVERED))
                .isEqualTo(new Topology(
                        List.of("S-0a", "S-0b"),
                        List.of(new HostSpec("H-01", null, LinkLayer.INFINIBAND, null, "twin 1xSDR")),
                        List.of(
                                link("H-01:S-0b", "H-01", "S-0b", 40),
                                link("H-01:S-0a", "H-01", "S-0a", 32),
                                link("S-0a:S-0b", "S-0a", "S-0b", 200),
                                link("S-0a:S-0b:2", "S-0a", "S-0b", 200)),
                        Map.of("S-0a", "rack #1 \"top\"", "S-0b", "spare")));
    }

    @Test
    void ibsimIdsBecomeNamesAndOneEndIsEnoughForACable() {
        Topology topology = parse(IBSIM);

        assertThat(topology.hosts()).extracting(HostSpec::description).containsExactly("first host", "");
        assertThat(topology.links())
                .containsExactly(link("first-host:S", "first-host", "S", 0), link("H2:S", "H2", "S", 0));
    }

    @Test
    void bomCrlfAndLetterCaseChangeNothing() {
        assertThat(parse("\ufeff" + IBSIM.replace("\n", " \r\n").replace("Switch", "SWITCH")))
                .isEqualTo(parse(IBSIM));
        assertThat(parse(DISCOVERED.replace("\n", "\r\n").replace("NDR", "ndr")))
                .isEqualTo(parse(DISCOVERED));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [2] "H2"     | [2] "H3"     | 3 | the link leads to 'H3', but no host or switch has that name
            [2] "H2"     | [5] "H2"     | 3 | there is no port 5 of 'S', whose ports are 1 to 4
            "S"[1]       | "S"[3]       | 6 | port 1 of 'first host' leads to port 3 of 'S' here, but to port 1 of 'S' on line 2
            1 "H2"       | 1 "S"        | 8 | duplicate name 'S', also used on line 1
            [2] "H2"     | #            | 8 | host H2 has no link
            [2] "H2"     | [2] H2       | 3 | is neither a node
            w=4          | # 4xZDR      | 3 | the speed 4xZDR is none of those from SDR to XDR
            Switch 4 "S" | #            | 2 | a port is listed before any Switch, Ca or Hca line
            """)
    void badFileGetsItsLineAndCause(String good, String bad, int line, String cause) {
        assertRefused(IBSIM.replace(good, bad), line, cause);
    }

    private static LinkSpec link(String name, String a, String b, long gigabits) {
        return new LinkSpec(name, a, b, new LinkTraits(gigabits * 1_000_000_000, 0, 0, 0));
    }
}
