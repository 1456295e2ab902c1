/**
 * The connection manager. The classes named Cm are what rdma_cm is: ids, listeners and events, on any transport. Behind
 * a {@code Handshake}, those named Ib are what ib_cm is: the protocol of MADs on QP 1. Those named Iwarp are what iw_cm is.
 */
@NullMarked
package io.verbsim.agent.cm;

import org.jspecify.annotations.NullMarked;
