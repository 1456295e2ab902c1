/** What the InfiniBand and iWARP transports share: the port, the work queues as hardware sees them, and DMA. */
@NullMarked
package io.verbsim.agent.transport;

import org.jspecify.annotations.NullMarked;
