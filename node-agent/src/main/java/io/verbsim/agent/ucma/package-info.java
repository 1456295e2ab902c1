/** The kernel's command format for librdmacm, on the node's connection manager. The structs are those of {@code rdma/rdma_user_cm.h}. */
@NullMarked
package io.verbsim.agent.ucma;

import org.jspecify.annotations.NullMarked;
