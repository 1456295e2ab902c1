package io.verbsim.fabric.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SpecVersion;
import io.verbsim.internal.DcqcnParameters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the published schema to what the reader does. */
final class SchemaTest {
    private static final JsonSchema SCHEMA = JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012)
            .getSchema(SchemaLocation.of(Path.of("../schema/fabric.schema.json")
                    .toAbsolutePath()
                    .normalize()
                    .toUri()
                    .toString()));

    @Test
    void schemaHasTheKeysThatTheReaderHas() {
        Map.of(
                        "",
                        YamlFormat.FILE_KEYS,
                        "/$defs/defaults",
                        YamlFormat.DEFAULT_KEYS,
                        "/$defs/leaf_spine",
                        YamlFormat.LEAF_SPINE_KEYS,
                        "/$defs/fat_tree",
                        YamlFormat.FAT_TREE_KEYS,
                        "/$defs/ecn",
                        CongestionKeys.OF_ECN,
                        "/$defs/dcqcn",
                        DcqcnParameters.getDescriptor().getFields().stream()
                                .map(FieldDescriptor::getName)
                                .toList(),
                        "/$defs/tier",
                        YamlFormat.TRAIT_KEYS,
                        "/$defs/switch",
                        YamlFormat.SWITCH_KEYS,
                        "/$defs/host",
                        YamlFormat.HOST_KEYS,
                        "/$defs/link",
                        YamlFormat.LINK_KEYS)
                .forEach((where, keys) -> assertThat(
                                SCHEMA.getSchemaNode().at(where + "/properties").fieldNames())
                        .toIterable()
                        .containsExactlyInAnyOrderElementsOf(keys));
    }

    @Test
    void examplesFitTheSchema() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../examples/fabrics"))) {
            assertThat(files.filter(file -> file.toString().endsWith(".yaml")))
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(SCHEMA.validate(yaml(Files.readString(file))))
                            .isEmpty());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | 25 Gb/s     | 100gbit
            true  | 25 Gb/s     | 2.5 Gbit/s
            true  | 25 Gb/s     | 100GBPS
            false | 25 Gb/s     | 25
            false | 25 Gb/s     | 25GB/s
            false | 25 Gb/s     | 25G
            true  | latency: 0  | latency: .5 ms
            true  | latency: 0  | latency: 5US
            false | latency: 0  | latency: 5
            false | latency: 0  | latency: 1m
            true  | 64KiB       | 1 MB
            true  | 64KiB       | unlimited
            false | 64KiB       | 1Mb
            false | 64KiB       | 65536
            true  | 1024        | 256
            false | 1024        | 9000
            true  | vlan: 7     | vlan: 4094
            false | vlan: 7     | vlan: 4095
            true  | vlan: 7     | link_layer: ethernet
            false | vlan: 7     | link_layer: iwarp
            false | vlan: 7     | port: 7
            false | hns         | mlx5
            true  | spare       | 42
            false | spare       | a/b
            false | name: b     | description: b
            false | [b, s2]     | [b]
            false | [b, s2]     | [b, b]
            false | version: 1  | version: 2
            false | version: 1  | faults: []
            """)
    void schemaAndReaderAgree(boolean valid, String usual, String changed) throws IOException {
        assertThat(YamlFormatTest.SAMPLE).contains(usual);
        String text = YamlFormatTest.SAMPLE.replace(usual, changed);

        assertThat(SCHEMA.validate(yaml(text)).isEmpty()).as("by the schema").isEqualTo(valid);
        assertThat(catchThrowable(() -> Readers.parse(text)) == null)
                .as("by the reader")
                .isEqualTo(valid);
    }

    @Test
    void faultsAreHeldToTheirOwnSchema() throws IOException {
        assertThat(SCHEMA.validate(yaml("{version: 1, hosts: [a], faults: [{action: explode}]}")))
                .isNotEmpty();
    }

    private static JsonNode yaml(String text) throws IOException {
        return new YAMLMapper().readTree(text);
    }
}
