package io.verbsim.agent.device.format;

/** An address handle, in the form in which its driver copies it into WQEs. */
public interface EncodedAh {}
