package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.TransportType;

/** The protocol's side of one connection. It reports to its {@link CmId}, possibly from inside these calls. */
interface Handshake {
    TransportType transport();

    /** The id has been given its QP, which is in INIT. */
    void accept(CmParam param);

    void reject(ByteString privateData);

    /** Ends a connection that is established. */
    void disconnect();

    /** Ends one that is not yet, in the way given. */
    void abort(Ending ending);

    /** The connect has run out of time. */
    void onTimeout();

    /** The QP has had a packet, so the other end takes the connection as established. */
    void onFirstPacket();
}
