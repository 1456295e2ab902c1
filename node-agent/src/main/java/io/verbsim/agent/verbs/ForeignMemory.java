package io.verbsim.agent.verbs;

import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Pinnable;

/**
 * The memory of a context whose driver is in a program of its own.
 *
 * @param data where regions are registered
 * @param rings where the adapter finds inline data
 */
public record ForeignMemory(Pinnable data, AddressSpace rings) {}
