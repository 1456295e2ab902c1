package io.verbsim.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Recordings of Linux Soft-RoCE and Soft-iWARP, in classic little-endian pcap files. */
public final class Captures {
    private static final int FILE_HEADER = 24;
    private static final int RECORD_HEADER = 16;

    private Captures() {}

    public static List<String> names(String prefix) throws IOException, URISyntaxException {
        try (Stream<Path> files =
                Files.list(Path.of(Captures.class.getResource("/captures").toURI()))) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.startsWith(prefix))
                    .sorted()
                    .toList();
        }
    }

    public static List<ByteBuf> frames(String name) throws IOException {
        try (InputStream in = Captures.class.getResourceAsStream("/captures/" + name)) {
            ByteBuf file = Unpooled.wrappedBuffer(in.readAllBytes()).skipBytes(FILE_HEADER);
            List<ByteBuf> frames = new ArrayList<>();
            while (file.isReadable()) {
                int length = file.getIntLE(file.readerIndex() + 8);
                frames.add(Unpooled.copiedBuffer(file.skipBytes(RECORD_HEADER).readSlice(length)));
            }
            return frames;
        }
    }
}
