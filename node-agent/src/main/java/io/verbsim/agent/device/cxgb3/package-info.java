/**
 * The Chelsio T3B, an iWARP card with one ring per QP for sends and receives. The Cxgb3Driver classes write WQEs and
 * read CQEs, the Cxgb3Adapter classes do the reverse, and all that they have in common is a layout, the words and
 * messages of {@link io.verbsim.agent.device.cxgb3.Registers}, and the flyweights that name the bytes.
 */
@NullMarked
package io.verbsim.agent.device.cxgb3;

import org.jspecify.annotations.NullMarked;
