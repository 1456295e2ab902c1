package io.verbsim.sdk;

import com.google.common.base.Splitter;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the other end must know to connect to a QP. Two programs exchange it as text: {@link #toString} on one side and
 * {@link #parse} on the other.
 */
public final class Endpoint {
    private final String gid;
    private final int lid;
    private final int qpNumber;
    private final int mtu;
    private final int responderResources;

    Endpoint(String gid, int lid, int qpNumber, int mtu, int responderResources) {
        this.gid = gid;
        this.lid = Values.count("LID", lid);
        this.qpNumber = Values.count("QP number", qpNumber);
        this.mtu = Values.mtuBytes(Values.mtuCode(mtu));
        this.responderResources = Values.count("number of responder resources", responderResources);
    }

    /**
     * Reads what {@link #toString} wrote, in this or any later version.
     *
     * @throws IllegalArgumentException if it is not that
     */
    public static Endpoint parse(String text) {
        try {
            Map<String, String> fields =
                    Splitter.on(',').trimResults().withKeyValueSeparator('=').split(text);
            return new Endpoint(
                    field(fields, "gid"),
                    Integer.parseInt(field(fields, "lid")),
                    Integer.parseInt(field(fields, "qpn")),
                    Integer.parseInt(field(fields, "mtu")),
                    Integer.parseInt(field(fields, "rd_atomic")));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("'" + text + "' is not an endpoint: " + e.getMessage(), e);
        }
    }

    private static String field(Map<String, String> fields, String name) {
        String value = fields.get(name);
        if (value == null) {
            throw new IllegalArgumentException("it has no " + name + ".");
        }
        return value;
    }

    /** The way to the QP's port. */
    public AddressVector address() {
        return AddressVector.of(gid, lid);
    }

    public int qpNumber() {
        return qpNumber;
    }

    LinkLayer linkLayer() {
        return lid == 0 ? LinkLayer.ETHERNET : LinkLayer.INFINIBAND;
    }

    int mtu() {
        return mtu;
    }

    int responderResources() {
        return responderResources;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Endpoint && toString().equals(other.toString());
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    /** One line of ASCII without spaces. */
    @Override
    public String toString() {
        return "gid=" + gid + ",lid=" + lid + ",qpn=" + qpNumber + ",mtu=" + mtu + ",rd_atomic=" + responderResources;
    }
}
