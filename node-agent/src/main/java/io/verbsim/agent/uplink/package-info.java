/** A node's side of the fabric: its membership and link, its reports of incidents, and its questions about hosts. */
@NullMarked
package io.verbsim.agent.uplink;

import org.jspecify.annotations.NullMarked;
