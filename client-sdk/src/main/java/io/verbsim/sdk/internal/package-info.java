/** The SDK's network and clock, which the test kit replaces. It is not public API. */
@NullMarked
package io.verbsim.sdk.internal;

import org.jspecify.annotations.NullMarked;
