/** The formats of iWARP: TCP, MPA (RFC 5044 and 6581), DDP (RFC 5041) and RDMAP (RFC 5040). */
@NullMarked
package io.verbsim.wire.iwarp;

import org.jspecify.annotations.NullMarked;
