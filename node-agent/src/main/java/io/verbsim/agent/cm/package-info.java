/**
 * The connection manager. The classes named Cm are what rdma_cm is: ids, listeners and events, on any transport. Behind
 * a {@code Handshake}, those named Ib are ib_cm, the protocol of MADs on QP 1, and those named Iwarp are iw_cm.
 */
@NullMarked
package io.verbsim.agent.cm;

import org.jspecify.annotations.NullMarked;
