/**
 * The TCP that an iWARP card offloads. It never merges or splits what it is given to send, so FPDUs stay aligned with
 * segments even when they are sent again.
 */
@NullMarked
package io.verbsim.agent.transport.iwarp.tcp;

import org.jspecify.annotations.NullMarked;
