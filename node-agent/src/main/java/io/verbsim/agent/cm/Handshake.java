package io.verbsim.agent.cm;

import io.verbsim.runtime.incident.Reason;

/** The protocol's side of one connection. Its {@link CmId} holds the state, and may be called from inside these calls. */
sealed interface Handshake permits IbConnection, IwarpConnection, SidrExchange {
    void accept(CmParams params);

    /** Sends the DREQ or the DREP, or closes the stream. */
    void disconnect();

    /** Ends the connection at once. The rejection of a request carries the ending's private data. */
    void abort(Ending ending);

    /** How far the request has got, for a connect that has run out of time. */
    Reason whyUnanswered();
}
