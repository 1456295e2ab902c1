package io.verbsim.agent.device;

/** An address handle, in whatever form its driver keeps one. */
public interface DriverAh {}
