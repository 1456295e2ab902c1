/** The hns card: it reads WQEs and writes CQEs. */
@NullMarked
package io.verbsim.agent.device.hns.adapter;

import org.jspecify.annotations.NullMarked;
