package io.verbsim.agent.memory;

/** A protection domain, with the address space that its keys lead into. */
public record Domain(int number, Pinnable memory) {}
