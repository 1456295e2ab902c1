package io.verbsim.agent.uverbs;

/** What the package does not publish of the memory that a program shares with its agent. */
public final class UverbsParts {
    public static final int MAILBOX_LENGTH = NoteQueue.LENGTH;

    private UverbsParts() {}
}
