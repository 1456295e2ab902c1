package io.verbsim.cli.options;

import com.google.common.base.Ascii;
import com.google.common.net.HostAndPort;
import com.google.common.primitives.Ints;
import io.verbsim.agent.device.Devices;
import io.verbsim.fabric.topology.Units;
import io.verbsim.runtime.socket.MachineWatch;
import io.verbsim.wire.LinkLayer;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of flags, and says what a wrong one should have been. */
public final class Converters {
    private static final Pattern QUANTITY = Pattern.compile("([0-9]+(?:\\.[0-9]+)?) ?(\\p{L}*)");

    private Converters() {}

    /** A whole number in a range. */
    public abstract static class Range implements ITypeConverter<Integer> {
        private final String what;
        private final int min;
        private final int max;

        protected Range(String what, int min, int max) {
            this.what = what;
            this.min = min;
            this.max = max;
        }

        @Override
        public final Integer convert(String text) {
            Integer value = Ints.tryParse(text.strip());
            if (value == null || value < min || value > max) {
                throw isNot(text, what + " from " + min + " to " + max);
            }
            return value;
        }
    }

    public static final class Port extends Range {
        Port() {
            super("a port", 0, 65_535);
        }
    }

    public static final class Vlan extends Range {
        Vlan() {
            super("a VLAN id", 0, 4094);
        }
    }

    public static final class Count extends Range {
        Count() {
            super("a count", 0, Integer.MAX_VALUE);
        }
    }

    public static final class Rate extends Range {
        Rate() {
            super("a rate", 1, 100_000);
        }
    }

    /** A QP number or a PSN, which Wireshark and perftest show in hexadecimal. */
    public static final class Number24 implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            String digits = Ascii.toLowerCase(text.strip());
            Integer number = digits.startsWith("0x") ? Ints.tryParse(digits.substring(2), 16) : Ints.tryParse(digits);
            if (number == null || number < 0 || number > 0xff_ffff) {
                throw isNot(text, "a number of 24 bits, such as 72 or 0x48");
            }
            return number;
        }
    }

    public static final class Link implements ITypeConverter<LinkLayer> {
        @Override
        public LinkLayer convert(String text) {
            return switch (Ascii.toLowerCase(text)) {
                case "roce", "ethernet" -> LinkLayer.ETHERNET;
                case "ib", "infiniband" -> LinkLayer.INFINIBAND;
                default -> throw isNot(text, "roce or ib");
            };
        }
    }

    public static final class Device implements ITypeConverter<String> {
        @Override
        public String convert(String text) {
            String name = Ascii.toLowerCase(text.strip());
            if (!Devices.names().contains(name)) {
                throw isNot(text, "one of the devices: " + String.join(", ", Devices.names()));
            }
            return name;
        }
    }

    public static final class Address implements ITypeConverter<HostAndPort> {
        @Override
        public HostAndPort convert(String text) {
            HostAndPort address;
            try {
                address = HostAndPort.fromString(text);
            } catch (IllegalArgumentException e) {
                throw isNot(text, "HOST:PORT");
            }
            if (address.getHost().isEmpty() || address.getPortOrDefault(0) == 0) {
                throw isNot(text, "HOST:PORT");
            }
            return address;
        }
    }

    public static final class LocalAddress implements ITypeConverter<InetAddress> {
        @Override
        public InetAddress convert(String text) {
            try {
                return InetAddress.getByName(text);
            } catch (UnknownHostException e) {
                throw isNot(text, "an IP address or a known host name");
            }
        }
    }

    /** A bare K, M, G or T is binary, as for Java and Docker. */
    public static final class Size implements ITypeConverter<Long> {
        private static final Map<String, Long> UNITS = units();

        @Override
        public Long convert(String text) {
            return quantity(text, UNITS, 1L << 20, 1L << 40, "a size from 1MiB to 1TiB, such as 512MiB or 8GiB");
        }

        private static Map<String, Long> units() {
            Map<String, Long> units = new HashMap<>(Map.of("", 1L, "b", 1L));
            long binary = 1;
            long decimal = 1;
            for (String prefix : List.of("k", "m", "g", "t")) {
                binary *= 1024;
                decimal *= 1000;
                units.putAll(
                        Map.of(prefix, binary, prefix + "i", binary, prefix + "ib", binary, prefix + "b", decimal));
            }
            return units;
        }
    }

    public static final class Time implements ITypeConverter<Duration> {
        private static final Map<String, Long> NANOSECONDS = Map.of(
                "ns",
                1L,
                "us",
                1000L,
                "µs",
                1000L,
                "ms",
                1_000_000L,
                "s",
                1_000_000_000L,
                "m",
                60_000_000_000L,
                "h",
                3_600_000_000_000L);

        @Override
        public Duration convert(String text) {
            String expected = "a time of up to 1h with its unit, such as 200ms or 30s";
            return text.equals("0")
                    ? Duration.ZERO
                    : Duration.ofNanos(quantity(text, NANOSECONDS, 0, TimeUnit.HOURS.toNanos(1), expected));
        }
    }

    public static final class BitRate implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            try {
                long rate = Units.bitsPerSecond(text);
                if (rate < Units.LEAST_RATE || rate > Units.GREATEST_RATE) {
                    throw isNot(text, "a rate from 1kbps to 10Tbps");
                }
                return rate;
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }

    public static final class ClientTimeout implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return Duration.ofNanos(quantity(
                    text,
                    Time.NANOSECONDS,
                    MachineWatch.SHORTEST.toNanos(),
                    MachineWatch.LONGEST.toNanos(),
                    "a time from 3s to 15m"));
        }
    }

    public static long bytes(String text, long min, long max, String expected) {
        return quantity(text, Size.UNITS, min, max, expected);
    }

    private static long quantity(String text, Map<String, Long> units, long min, long max, String expected) {
        Matcher parts = QUANTITY.matcher(text);
        Long unit = parts.matches() ? units.get(Ascii.toLowerCase(parts.group(2))) : null;
        double value = unit == null ? -1 : Double.parseDouble(parts.group(1)) * (double) unit;
        if (value < (double) min || value > (double) max) {
            throw isNot(text, expected);
        }
        return Math.round(value);
    }

    private static TypeConversionException isNot(String text, String expected) {
        return new TypeConversionException("'" + text + "' is not " + expected);
    }
}
