package io.verbsim.runtime.link;

import com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

/** The listening side of a link that is being opened. Called on its host's thread. */
public interface LinkAcceptor {
    int TICKET_LENGTH = 16;

    /** Returns the receiver of the link's frames, or null if the ticket is unknown or has been used. */
    @Nullable
    FrameReceiver accept(ByteString ticket, Link link);
}
