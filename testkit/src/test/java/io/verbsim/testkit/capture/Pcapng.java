package io.verbsim.testkit.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.sdk.Capture;
import io.verbsim.sdk.CaptureOptions;
import io.verbsim.testkit.TestCluster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A little-endian file, read by the pcapng specification and with none of the product's code. */
final class Pcapng {
    /** The place is the name of the interface and its description. */
    @SuppressWarnings("ArrayRecordComponent")
    record Packet(String place, long timeNs, byte[] bytes, int length, String comment) {}

    final List<Packet> packets = new ArrayList<>();
    long received;
    long missed;

    private final List<String> places = new ArrayList<>();

    Pcapng(byte[] file) {
        ByteBuf in = Unpooled.wrappedBuffer(file);
        assertThat(in.getIntLE(0)).isEqualTo(0x0a0d0d0a);
        while (in.isReadable()) {
            int type = in.readIntLE();
            int length = in.readIntLE();
            ByteBuf body = in.readSlice(length - 12);
            assertThat(in.readIntLE()).isEqualTo(length);
            if (type == 1) {
                Map<Integer, ByteBuf> options = options(body.skipBytes(8));
                places.add(text(options, 2) + " " + text(options, 3));
            } else if (type == 5) {
                Map<Integer, ByteBuf> options = options(body.skipBytes(12));
                received += Objects.requireNonNull(options.get(4)).readLongLE();
                missed += Objects.requireNonNull(options.get(5)).readLongLE();
            } else if (type == 6) {
                packets.add(packet(body));
            }
        }
    }

    static Pcapng read(Path file) throws IOException {
        return new Pcapng(Files.readAllBytes(file));
    }

    /** What the cluster's fabric sees of the traffic. */
    static Pcapng capture(TestCluster cluster, CaptureOptions options, Runnable traffic) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Capture capture = cluster.client().captures().start(out, options);
        traffic.run();
        long frames = capture.stop().frames();
        Pcapng file = new Pcapng(out.toByteArray());
        assertThat(frames).isEqualTo(file.packets.size());
        return file;
    }

    List<String> places() {
        return packets.stream().map(Packet::place).toList();
    }

    private Packet packet(ByteBuf body) {
        String place = places.get(body.readIntLE());
        long timeNs = (body.readUnsignedIntLE() << 32) | body.readUnsignedIntLE();
        byte[] bytes = new byte[body.readIntLE()];
        int length = body.readIntLE();
        body.readBytes(bytes).skipBytes(-bytes.length & 3);
        return new Packet(place, timeNs, bytes, length, text(options(body), 1));
    }

    private static Map<Integer, ByteBuf> options(ByteBuf body) {
        Map<Integer, ByteBuf> options = new HashMap<>();
        while (body.isReadable()) {
            int code = body.readUnsignedShortLE();
            int length = body.readUnsignedShortLE();
            options.put(code, body.readSlice(length));
            body.skipBytes(-length & 3);
        }
        return options;
    }

    private static String text(Map<Integer, ByteBuf> options, int code) {
        return options.getOrDefault(code, Unpooled.EMPTY_BUFFER).toString(UTF_8);
    }
}
