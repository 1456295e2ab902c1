/**
 * The iWARP transport: RDMAP and DDP over MPA. It finds out which check a segment or a request fails; the device has
 * the QP's states, and says which status, event and TERMINATE follow.
 */
@NullMarked
package io.verbsim.agent.transport.iwarp;

import org.jspecify.annotations.NullMarked;
