package io.verbsim.cli;

import com.google.common.base.Splitter;
import io.verbsim.sdk.LinkLayer;
import java.util.HexFormat;

/** How all listings write a value. */
final class Spelling {
    private Spelling() {}

    /** As libibverbs shows it: {@code 0002:c903:00a1:b2c0}. */
    static String guid(long guid) {
        return String.join(":", Splitter.fixedLength(4).split(HexFormat.of().toHexDigits(guid)));
    }

    static String linkLayer(LinkLayer layer) {
        return switch (layer) {
            case ETHERNET -> "Ethernet";
            case INFINIBAND -> "InfiniBand";
            case UNKNOWN -> "Unknown";
        };
    }
}
