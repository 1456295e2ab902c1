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
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Reads a fabric file, whose content tells its format: YAML, or the topology of another tool. Whatever is wrong with it
 * is a {@link BadFileException}.
 */
public final class FabricReader {
    static final int MAX_BYTES = 16 << 20;

    /** The YAML scanner's time grows with the square of a token's length. */
    static final int MAX_LINE = 256 << 10;

    /** A text with none of these keys is not taken for YAML. */
    private static final Pattern YAML_KEY =
            Pattern.compile("(?im)(?:^|[{,])\\h*+[\"']?(?:" + String.join("|", YamlFormat.FILE_KEYS) + ")[\"']?\\h*+:");

    private final Map<String, Set<LinkLayer>> devices;

    /** Takes the devices that a host may have, and the link layers of each. */
    public FabricReader(Map<String, Set<LinkLayer>> devices) {
        this.devices = devices;
    }

    public FabricFile read(Path file) {
        return parse(file.toString(), text(file, MAX_BYTES, "a fabric file"));
    }

    /** The text of a file of some kind, without its BOM. */
    public static String text(Path file, int maxBytes, String kind) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(maxBytes + 1);
            checkSize(file.toString(), bytes.length, maxBytes, kind);
            return CharStreams.toString(new UnicodeReader(new ByteArrayInputStream(bytes)));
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
        checkSize(name, text.length(), MAX_BYTES, "a fabric file");
        String content = text.startsWith("\ufeff") ? text.substring(1) : text;
        Place.forEachLine(name, content, (place, line) -> {
            if (line.length() > MAX_LINE) {
                throw place.error("a line may have at most %d characters", MAX_LINE);
            }
        });
        if (NetFormat.recognizes(content)) {
            return new NetFormat().read(name, content);
        }
        if (PortListFormat.recognizes(content)) {
            return new PortListFormat().read(name, content);
        }
        if (SlurmFormat.recognizes(content)) {
            return new SlurmFormat().read(name, content);
        }
        if (HpccFormat.recognizes(content)) {
            return new HpccFormat(name).read(content);
        }
        if (!YAML_KEY.matcher(content).find()
                && !content.lines()
                        .allMatch(line -> line.isBlank() || line.strip().startsWith("#"))) {
            throw unknownFormat(new Place(name, 1));
        }
        return new YamlFormat(devices).read(YamlItems.parse(name, content));
    }

    static BadFileException unknownFormat(Place place) {
        return place.error(
                "the format of this file is unknown: it is neither a fabric file, which starts with 'version: 1', nor a topology of ibnetdiscover, iblinkinfo, ibsim, Slurm, HPCC or SimAI");
    }

    private static void checkSize(String name, int size, int maxBytes, String kind) {
        if (size > maxBytes) {
            throw new BadFileException(
                    name + " is larger than the " + (maxBytes >> 20) + " MiB that " + kind + " may have");
        }
    }
}
