/** What librdmacm does, for SDK clients: it takes an id through its steps, and moves the QP along. Also QP 1. */
@NullMarked
package io.verbsim.agent.hosted.connection;

import org.jspecify.annotations.NullMarked;
