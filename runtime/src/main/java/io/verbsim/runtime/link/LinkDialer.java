package io.verbsim.runtime.link;

/** The calling side of a link that is being opened. One method is called, once, on its host's thread. */
public interface LinkDialer {
    String NOT_ACCEPTED = "the ticket was not accepted";

    /** The other end has accepted the ticket. Returns the receiver of the link's frames. */
    FrameReceiver onOpen(Link link);

    void onFailure(String why);
}
