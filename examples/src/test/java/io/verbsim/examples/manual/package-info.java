/** Runs the code that the manual shows. {@link io.verbsim.examples.manual.QuotationsTest} holds the two together. */
package io.verbsim.examples.manual;
