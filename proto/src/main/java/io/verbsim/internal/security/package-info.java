/** Tokens and certificates, which clients and servers read and present alike. It is not public API. */
@NullMarked
package io.verbsim.internal.security;

import org.jspecify.annotations.NullMarked;
