/** The Verbs service: its unary calls and its sessions, and the contexts that clients open through them. */
@NullMarked
package io.verbsim.agent.rpc;

import org.jspecify.annotations.NullMarked;
