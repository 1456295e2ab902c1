package io.verbsim.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import org.junit.jupiter.api.Test;

final class PublicSdkTest {
    @Test
    void examplesNameNoPackageOfVerbsimButTheSdk() {
        assertThat(new File("src/main/java/io/verbsim/examples").listFiles())
                .isNotEmpty()
                .allSatisfy(source ->
                        assertThat(source).content().doesNotContainPattern("io\\.verbsim\\.(?!examples;|sdk\\.[A-Z])"));
    }
}
