/** A key-value store whose server only accepts connections: clients read, lock and write its memory themselves. */
@NullMarked
package io.verbsim.examples.kv;

import org.jspecify.annotations.NullMarked;
