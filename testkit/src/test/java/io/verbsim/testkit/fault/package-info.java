/** Faults as a test's author meets them, through the SDK and the fabric file. */
@NullMarked
package io.verbsim.testkit.fault;

import org.jspecify.annotations.NullMarked;
