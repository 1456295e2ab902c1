package io.verbsim.agent.device.adapter;

import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;

/** The outcome of a work request, for an adapter to encode. A failure defines the fields up to the timestamp. */
public final class Cqe {
    public int qpNumber;
    public boolean send;
    public int wqeIndex;
    public WcStatus status = WcStatus.WC_STATUS_SUCCESS;
    public long timestampNs;

    /** Of a send, and for metrics only. */
    public long postedNs;

    /** The operation posted, or on a receive the one that the peer posted. */
    public WrOpcode opcode = WrOpcode.WR_OPCODE_SEND;

    public int byteLength;

    /** On a receive: the immediate or the invalidated key, as its opcode says. On an iWARP read: its sink STag. */
    public int immediateOrKey;

    public boolean solicited;
    /** The message lies at {@link RecvWqe#inlineAddress}, for the driver to scatter. */
    public boolean inline;

    /** The QP is on iWARP, which the two fields after it describe. */
    public boolean iwarp;

    /** On a receive: the MSN of its message, which is 1 for the first. */
    public int msn;

    /** On a failure: the check from which the device takes a status of its own, in place of {@link #status}. */
    public IwarpCheck failedCheck = IwarpCheck.LOCAL;

    /** A receive on a UD QP, which the fields after it describe. */
    public boolean datagram;

    public boolean hasGrh;
    public int sourceQp;
    public int sourceLid;
    public long sourceMac;
    public int serviceLevel;
    public int pkeyIndex;
    public int destinationPathBits;

    /** Zero for an untagged frame. */
    public int vlan;

    /** Whether it fires a CQ that is armed for solicited completions only. */
    public boolean isSolicited() {
        return status != WcStatus.WC_STATUS_SUCCESS || (!send && solicited);
    }

    public Cqe copy() {
        Cqe copy = new Cqe();
        copy.qpNumber = qpNumber;
        copy.send = send;
        copy.wqeIndex = wqeIndex;
        copy.status = status;
        copy.timestampNs = timestampNs;
        copy.postedNs = postedNs;
        copy.opcode = opcode;
        copy.byteLength = byteLength;
        copy.immediateOrKey = immediateOrKey;
        copy.solicited = solicited;
        copy.inline = inline;
        copy.iwarp = iwarp;
        copy.msn = msn;
        copy.failedCheck = failedCheck;
        copy.datagram = datagram;
        copy.hasGrh = hasGrh;
        copy.sourceQp = sourceQp;
        copy.sourceLid = sourceLid;
        copy.sourceMac = sourceMac;
        copy.serviceLevel = serviceLevel;
        copy.pkeyIndex = pkeyIndex;
        copy.destinationPathBits = destinationPathBits;
        copy.vlan = vlan;
        return copy;
    }
}
