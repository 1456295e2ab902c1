/**
 * The cxgb3 card: it reads WQEs and writes CQEs. As a kernel driver would, it also keeps the TPT and the iWARP states.
 */
@NullMarked
package io.verbsim.agent.device.cxgb3.adapter;

import org.jspecify.annotations.NullMarked;
