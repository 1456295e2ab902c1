package io.verbsim.fabric.topology;

import com.google.common.io.CharStreams;
import io.verbsim.wire.LinkLayer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Reads a fabric file, which by its content is YAML, the output of ibnetdiscover, or an ibsim net file. Whatever is
 * wrong with it is a {@link BadFileException}.
 */
public final class FabricReader {
    static final int MAX_BYTES = 16 << 20;

    /** The YAML scanner's time grows with the square of a token's length. */
    private static final int MAX_LINE = 256 << 10;

    private final Map<String, Set<LinkLayer>> devices;

    /** Takes the devices that a host may have, and the link layers of each. */
    public FabricReader(Map<String, Set<LinkLayer>> devices) {
        this.devices = devices;
    }

    public FabricFile read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            checkSize(file.toString(), bytes.length);
            return parse(file.toString(), CharStreams.toString(new UnicodeReader(new ByteArrayInputStream(bytes))));
        } catch (CharacterCodingException e) {
            throw new BadFileException(file + " is not UTF-8 text");
        } catch (NoSuchFileException e) {
            throw new BadFileException("there is no file " + file);
        } catch (AccessDeniedException e) {
            throw new BadFileException("cannot read " + file + ": permission denied");
        } catch (IOException e) {
            throw new BadFileException("cannot read " + file + ": " + e.getMessage());
        }
    }

    /** As {@link #read}, for text that messages call {@code name}. */
    public FabricFile parse(String name, String text) {
        checkSize(name, text.length());
        String content = text.startsWith("\ufeff") ? text.substring(1) : text;
        int number = 1;
        for (Iterator<String> lines = content.lines().iterator(); lines.hasNext(); number++) {
            if (lines.next().length() > MAX_LINE) {
                throw new Place(name, number).error("a line may have at most %d characters", MAX_LINE);
            }
        }
        return NetFormat.recognizes(content)
                ? new NetFormat().read(name, content)
                : new YamlFormat(devices).read(YamlItems.parse(name, content));
    }

    private static void checkSize(String name, int size) {
        if (size > MAX_BYTES) {
            throw new BadFileException(
                    name + " is larger than the " + (MAX_BYTES >> 20) + " MiB that a fabric file may have");
        }
    }
}
