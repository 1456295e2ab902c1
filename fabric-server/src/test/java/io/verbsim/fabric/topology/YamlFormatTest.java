package io.verbsim.fabric.topology;

import static io.verbsim.fabric.topology.Readers.READER;
import static io.verbsim.fabric.topology.Readers.assertRefused;
import static io.verbsim.fabric.topology.Readers.parse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class YamlFormatTest {
    private static final long GIGA = 1_000_000_000L;
    static final String SAMPLE = """
            version: 1
            defaults: {rate: 100Gbps, latency: 5 \u00b5s, device: mlx4}
            switches:
              - s1
              - {name: s2, description: Rack 2}
            hosts:
              - a
              - name: b
                device: hns
                vlan: 7
            links:
              - [a, s1]
              - [b, s2]
              - between: [s1, s2]
                rate: 25 Gb/s
                mtu: 1024
                buffer: 64KiB
              - {between: [s2, s1], rate: unlimited, latency: 0}
              - {between: [s1, s2], name: spare}
            """;

    @Test
    void entriesTakeTheDefaultsThatTheyDoNotReplace() {
        LinkTraits usual = new LinkTraits(100 * GIGA, 5000, 0, 0);

        assertThat(parse(SAMPLE))
                .isEqualTo(new Topology(
                        List.of("s1", "s2"),
                        List.of(new HostSpec("a", "mlx4", null, null, ""), new HostSpec("b", "hns", null, 7, "")),
                        List.of(
                                new LinkSpec("a:s1", "a", "s1", usual),
                                new LinkSpec("b:s2", "b", "s2", usual),
                                new LinkSpec("s1:s2", "s1", "s2", new LinkTraits(25 * GIGA, 5000, 1024, 65_536)),
                                new LinkSpec("s2:s1:2", "s2", "s1", LinkTraits.IDEAL),
                                new LinkSpec("spare", "s1", "s2", usual)),
                        Map.of("s2", "Rack 2")));
    }

    @Test
    void leafSpineJoinsEachLeafToEachSpine() {
        Topology topology = parse("""
                version: 1
                defaults: {latency: 1us}
                leaf_spine: {spines: 2, leaves: 2, hosts_per_leaf: 2, devices: [mlx4, hns], spine_links: {rate: 400gbit}}
                hosts: [extra]
                links: [[extra, spine-1]]
                """);

        assertThat(topology.switches()).containsExactly("spine-1", "spine-2", "leaf-1", "leaf-2");
        assertThat(topology.hosts()).extracting(HostSpec::device).containsExactly("mlx4", "hns", "mlx4", "hns", null);
        assertThat(namesOf(topology, new LinkTraits(400 * GIGA, 1000, 0, 0)))
                .containsExactly("leaf-1:spine-1", "leaf-1:spine-2", "leaf-2:spine-1", "leaf-2:spine-2");
        assertThat(namesOf(topology, new LinkTraits(0, 1000, 0, 0)))
                .containsExactly("node-a:leaf-1", "node-b:leaf-1", "node-c:leaf-2", "node-d:leaf-2", "extra:spine-1");
    }

    @Test
    void hostsAloneShareOneSwitchAndKeepNamesThatLookLikeOtherValues() {
        assertThat(parse("version: 1\nhosts: [no, 010]").links())
                .extracting(LinkSpec::name)
                .containsExactly("no:switch", "010:switch");
    }

    @Test
    void anchorsAndMergeKeysWork() {
        Topology topology = parse("""
                version: 1
                switches: [s]
                hosts: [a, b]
                links:
                  - &fast {between: [a, s], rate: 200Gbps, latency: 1us}
                  - {<<: *fast, between: [b, s], latency: 2us}
                """);

        assertThat(topology.links().get(1))
                .isEqualTo(new LinkSpec("b:s", "b", "s", new LinkTraits(200 * GIGA, 2000, 0, 0)));
    }

    @Test
    void faultsAreHandedOnWithTheirLines() {
        List<Item> faults = READER.parse("f", "version: 1\nhosts: [a]\nfaults:\n  - {x: 1}\n\n  - {x: 2}")
                .faults();

        assertThat(faults).extracting(fault -> fault.place().line()).containsExactly(4, 6);
        assertThat(faults.get(1).get("x").text()).isEqualTo("2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void bomCrlfAndBlankLinesChangeNothing(String charset, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("f.yaml"), "\ufeff" + SAMPLE.replace("\n", "\r\n\r\n"), Charset.forName(charset));

        assertThat(READER.read(file).topology()).isEqualTo(parse(SAMPLE));
    }

    @Test
    void bomAndCrlfDoNotMoveTheLineOfAnError() {
        assertRefused("\ufeff" + SAMPLE.replace("25 Gb/s", "25").replace("\n", "\r\n"), 15, "has no unit");
    }

    @Test
    void letterCaseMattersOnlyInNames() {
        assertThat(parse(
                        SAMPLE.replace("hosts", "Hosts").replace("rate", "RATE").replace("hns", "HNS")))
                .isEqualTo(parse(SAMPLE));
    }

    @Test
    void charactersBeyondSixteenBitsAreReadWhereverTheyFall() {
        for (String pad : List.of("", " ")) {
            assertThat(parse("# " + pad + "\ud83d\ude00".repeat(2000) + "\n" + SAMPLE))
                    .isEqualTo(parse(SAMPLE));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            mtu: 1024     | mut: 1024       | 16 | unknown key 'mut' in an entry of 'links', which may have between, name,
            switches:     | switchs:        | 3  | unknown key 'switchs' in the file
            name: b       | name: s1        | 8  | duplicate name 's1', also used on line 4
            mtu: 1024     | name: spare     | 19 | duplicate link name 'spare', first used on line 14
            mtu: 1024     | rate: 1Gbps     | 16 | duplicate key 'rate', first used on line 15
            [b, s2]       | [b, s3]         | 13 | the link leads to 's3', but no host or switch has that name
            [b, s2]       | [b, S2]         | 13 | did you mean s2?
            [b, s2]       | [b, b]          | 13 | the link joins b to itself
            [b, s2]       | [b, s1, s2]     | 13 | a link has two ends, not 3
            [b, s2]       | b s2            | 13 | must be two names, as in [node-a, leaf-1], not 'b s2'
            [b, s2]       | [s1, s2]        | 8  | host b has no link
            [b, s2]       | [b, a]          | 8  | leads to host a, which uses only its own first link
            25 Gb/s       | 25              | 15 | the rate '25' has no unit
            25 Gb/s       | 0 Gb/s          | 15 | 'rate' must be from 1kbps to 10Tbps, not '0 Gb/s'
            25 Gb/s       | unlimited       | 17 | a buffer fills only if its link has a rate
            latency: 0    | latency: 11s    | 18 | 'latency' must be from 0 to 10s
            64KiB         | 1KiB            | 17 | 'buffer' must be from 8KiB to 256MiB
            1024          | 1500            | 16 | 'mtu' must be 256, 512, 1024, 2048 or 4096
            device: hns   | device: mlx5    | 9  | 'device' must be one of mlx4, hns, not 'mlx5'
            device: hns   | link_layer: ib  | 10 | InfiniBand has no VLANs
            vlan: 7       | link_layer: ib  | 8  | host b is on InfiniBand, but hns has no such port
            vlan: 7       | vlan: 4095      | 10 | 'vlan' must be a whole number from 0 to 4094
            name: b       | name: "b\\nc"   | 8  | 'b c' is not a name
            name: b       | name: 10.0.0.9  | 8  | would be taken for an IP address
            name: b       | description: b  | 8  | an entry of 'hosts' needs the key 'name'
            version: 1    | version: 2      | 1  | 'version' must be 1, not '2'
            version: 1    | faults:         | 1  | the file needs the key 'version'
            [a, s1]       | *cable          | 12 | has the anchor '&cable'
            [a, s1]       | &loop [*loop]   | 12 | has the anchor '&loop'
            [a, s1]       | [a, s1          | 13 | this is not valid YAML
            links:        | ---             | 11 | a second YAML document starts here
            """)
    void badFileGetsItsLineAndCause(String good, String bad, int line, String cause) {
        assertRefused(SAMPLE.replace(good, bad), line, cause);
    }

    @Test
    void noBreakSpaceThatSpoilsTheSyntaxIsNamed() {
        assertRefused("version:\u00a01\nhosts: [a]", 2, "line 1 has a no-break space");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"\\x", "\"\\U", "\"\\UFFFFFFFF\"", "\"\\U00110000\""})
    void escapeThatNamesNoCharacterGetsItsLine(String value) {
        assertRefused("version: 1\nhosts:\n  - " + value, 3, "this is not valid YAML");
    }

    @Test
    void whatIsNoFabricFileIsSaidToBeNone() {
        assertRefused("# nothing\n", 1, "the file is empty");
        assertRefused("just words", 1, "neither a fabric file");
        assertRefused("version: 1", 1, "the fabric has no hosts");
        assertRefused("version: 1\n\0", 2, "U+0000");
        assertRefused("version: 1\nhosts:\n\t- a", 3, "TAB");
    }

    @Test
    void sizesAndCountsHaveLimits() {
        String shape = "version: 1\nleaf_spine: {spines: %d, leaves: %d, hosts_per_leaf: %d}";
        assertRefused(shape.formatted(1, 2048, 1), 2, "at most 2048 switches");
        assertRefused(shape.formatted(1, 2000, 16_384), 2, "at most 16384 hosts");
        assertRefused(shape.formatted(1000, 1000, 1), 2, "at most 65536 links");
        assertRefused("hosts: " + "[".repeat(100_000), 1, "nested at most 16 deep");
        assertRefused("\n#" + "x".repeat(256 << 10), 2, "a line may have at most 262144 characters");
        String keys = IntStream.range(0, 1000).mapToObj(key -> key + ": 1").collect(Collectors.joining(", "));
        assertRefused(
                "hosts: &a {" + keys + "}\nb: [" + "{<<: *a},".repeat(1000) + "]",
                2,
                "at most 1000000 keys and values");
        assertThatThrownBy(() -> parse("\n".repeat((16 << 20) + 1))).hasMessageContaining("larger than the 16 MiB");
    }

    @Test
    void fileThatCannotBeReadIsNamed(@TempDir Path folder) throws IOException {
        Path latin = Files.writeString(folder.resolve("latin.yaml"), SAMPLE, StandardCharsets.ISO_8859_1);

        assertThatThrownBy(() -> READER.read(latin)).hasMessage(latin + " is not UTF-8 text");
        assertThatThrownBy(() -> READER.read(folder.resolve("no")))
                .hasMessage("there is no file " + folder.resolve("no"));
        assertThatThrownBy(() -> READER.read(folder)).isInstanceOf(BadFileException.class);
    }

    private static Stream<String> namesOf(Topology topology, LinkTraits traits) {
        return topology.links().stream()
                .filter(link -> link.traits().equals(traits))
                .map(LinkSpec::name);
    }
}
