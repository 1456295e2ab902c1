/**
 * Management datagrams, and the messages of the InfiniBand connection manager among them. One flyweight reads and
 * writes them all; each message is a table of its fields.
 */
@NullMarked
package io.verbsim.wire.mad;

import org.jspecify.annotations.NullMarked;
