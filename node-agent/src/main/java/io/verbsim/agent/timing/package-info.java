/**
 * Awkward timing: what the specification allows a card, a network and a scheduler to do, and a friendly machine seldom
 * shows. None of it makes a correct program fail.
 */
@NullMarked
package io.verbsim.agent.timing;

import org.jspecify.annotations.NullMarked;
