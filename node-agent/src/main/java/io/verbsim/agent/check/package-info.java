/**
 * The checker. It follows each range of memory from its post until the program has polled its completion, and reports
 * what could change the program's result on a conforming card. It only watches, and changes no request's outcome.
 */
@NullMarked
package io.verbsim.agent.check;

import org.jspecify.annotations.NullMarked;
