/** {@code verbsim fault}, which breaks the network. */
@NullMarked
package io.verbsim.cli.fault;

import org.jspecify.annotations.NullMarked;
