package io.verbsim.agent.transport.iwarp;

import com.google.protobuf.ByteString;

/**
 * What one end says in its MPA request or reply.
 *
 * @param ird how many of the other end's reads it serves at once
 * @param ord how many reads it has outstanding at once
 */
public record MpaTerms(int ird, int ord, ByteString privateData) {}
