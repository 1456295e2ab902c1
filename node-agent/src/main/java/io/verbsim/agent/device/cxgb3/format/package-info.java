/** The layouts and flyweights of the Chelsio T3B. One ring holds both the sends and the receives of a QP. */
@NullMarked
package io.verbsim.agent.device.cxgb3.format;

import org.jspecify.annotations.NullMarked;
