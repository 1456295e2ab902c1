package io.verbsim.cli.inspect;

import static io.verbsim.cli.output.Json.orNull;

import io.verbsim.cli.output.Table;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.QueuePairInfo;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** One QP in a listing. Its components are the keys of {@code qps --json}. */
record QpRow(
        int qpNum,
        String type,
        String transport,
        String state,
        @Nullable String peerNode,
        @Nullable String peerGid,
        @Nullable Integer peerLid,
        @Nullable Integer peerQpNum,
        @Nullable Integer tcpPort,
        @Nullable Integer peerTcpPort,
        @Nullable Integer sqPsn,
        @Nullable Integer rqPsn,
        int sqOutstanding,
        int sqSize,
        int rqOutstanding,
        int rqSize,
        @Nullable Integer srq,
        int sendCq,
        int recvCq,
        @Nullable String program,
        @Nullable Integer pid) {

    /** The nodes give the peer its name. */
    static QpRow of(QueuePairInfo qp, List<Node> nodes) {
        return new QpRow(
                qp.number(),
                qp.type().map(Enum::name).orElse("UNKNOWN"),
                qp.transport().name(),
                qp.state().name(),
                nodes.stream()
                        .filter(node -> qp.peerGid().equals(Optional.of(node.gid()))
                                || (node.lid() != 0 && qp.peerLid().equals(OptionalInt.of(node.lid()))))
                        .map(Node::name)
                        .findFirst()
                        .orElse(null),
                qp.peerGid().orElse(null),
                orNull(qp.peerLid()),
                orNull(qp.peerQpNumber()),
                orNull(qp.tcpPort()),
                orNull(qp.peerTcpPort()),
                orNull(qp.sendPsn()),
                orNull(qp.receivePsn()),
                qp.outstandingSends(),
                qp.maxSendWr(),
                qp.outstandingReceives(),
                qp.maxReceiveWr(),
                orNull(qp.srqNumber()),
                qp.sendCqNumber(),
                qp.receiveCqNumber(),
                qp.program().orElse(null),
                orNull(qp.pid()));
    }

    static void printTable(List<QpRow> rows, PrintWriter out) {
        Table table = new Table(
                "QPN", "TYPE", "TRANSPORT", "STATE", "PEER", "SQ_PSN", "RQ_PSN", "SQ", "RQ", "SRQ", "CQ", "OWNER");
        rows.forEach(row -> row.addTo(table));
        table.print(out);
    }

    private void addTo(Table table) {
        table.row(
                qpNum,
                type,
                transport,
                state,
                peer(),
                orDash(sqPsn),
                orDash(rqPsn),
                sqOutstanding + "/" + sqSize,
                rqOutstanding + "/" + rqSize,
                orDash(srq),
                sendCq == recvCq ? sendCq : sendCq + "," + recvCq,
                owner(program, pid));
    }

    static String owner(@Nullable String program, @Nullable Integer pid) {
        return pid == null ? "SDK" : program + " (pid " + pid + ")";
    }

    private String peer() {
        String host = peerNode != null ? peerNode : peerGid != null ? peerGid : "LID " + peerLid;
        if (peerTcpPort != null) {
            return host + " port " + peerTcpPort;
        }
        return peerQpNum == null ? "-" : host + " QP " + peerQpNum;
    }

    private static Object orDash(@Nullable Integer number) {
        return number == null ? "-" : number;
    }
}
