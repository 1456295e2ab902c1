/**
 * The kernel's connection manager, which knows a QP only by its number. The classes named Cm are rdma_cm. Behind a
 * {@code Handshake}, those named Ib are ib_cm, the protocol of MADs on QP 1, and those named Iwarp are iw_cm.
 */
@NullMarked
package io.verbsim.agent.cm;

import org.jspecify.annotations.NullMarked;
