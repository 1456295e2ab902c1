/** A server's HTTP port: the probes and metrics, and behind its guard the web page. */
@NullMarked
package io.verbsim.runtime.web;

import org.jspecify.annotations.NullMarked;
