package io.verbsim.cli.output;

import com.google.common.base.Splitter;
import io.verbsim.sdk.LinkLayer;
import java.util.HexFormat;

/** How all listings write a value. */
public final class Spelling {
    private Spelling() {}

    /** As libibverbs shows it: {@code 0002:c903:00a1:b2c0}. */
    public static String guid(long guid) {
        return String.join(":", Splitter.fixedLength(4).split(HexFormat.of().toHexDigits(guid)));
    }

    public static String linkLayer(LinkLayer layer) {
        return switch (layer) {
            case ETHERNET -> "Ethernet";
            case INFINIBAND -> "InfiniBand";
            case UNKNOWN -> "Unknown";
        };
    }
}
