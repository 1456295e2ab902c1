/** What a server runs on: one thread, its clock and its sockets, either live or on a virtual network. */
@NullMarked
package io.verbsim.runtime.host;

import org.jspecify.annotations.NullMarked;
