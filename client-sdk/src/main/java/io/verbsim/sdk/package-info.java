/**
 * Verbs and fabric control for applications. Start at {@link io.verbsim.sdk.Cluster}.
 *
 * <p>Names and meanings are those of libibverbs. Keys, Q_Keys, immediate data, addresses, request ids and atomic
 * operands are bit patterns, so any value will do; a negative size, count or code is an {@link
 * IllegalArgumentException}. All other checks are the device's, which answers with a {@link
 * io.verbsim.sdk.RefusedException} or a failed {@link io.verbsim.sdk.Completion}.
 *
 * <p>Everything but a builder is thread-safe. Requests, options and attributes are immutable: a method that sets a
 * value returns a copy. Enums may gain constants, and a value that only a newer server knows reads as {@code UNKNOWN}.
 */
@NullMarked
package io.verbsim.sdk;

import org.jspecify.annotations.NullMarked;
