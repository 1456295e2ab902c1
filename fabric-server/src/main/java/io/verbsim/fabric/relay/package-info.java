/** Serves Verbs at the fabric's address, by passing each call's bytes to the agent that it is for. */
@NullMarked
package io.verbsim.fabric.relay;

import org.jspecify.annotations.NullMarked;
