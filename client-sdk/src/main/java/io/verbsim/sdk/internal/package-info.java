/** How the test kit puts the SDK on another network and another clock. It is not public API. */
@NullMarked
package io.verbsim.sdk.internal;

import org.jspecify.annotations.NullMarked;
