package io.verbsim.agent.programs;

import io.netty.util.NetUtil;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.ucma.Ucma;
import io.verbsim.agent.uplink.ResolveCause;
import io.verbsim.agent.uverbs.Uverbs;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.runtime.local.Protocol;
import io.verbsim.v1.ErrorNumber;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** A connection from a process on this machine. It is admitted, and its first request says what it is for. */
public final class Connection implements LocalPeer.Receiver {
    /** What a node has for its programs. */
    public record Services(Uverbs uverbs, Ucma ucma, CmNode.Resolver hosts, Starts starts, IncidentSink incidents) {}

    private final Services node;
    private final LocalPeer peer;
    private LocalPeer.@Nullable Receiver role;
    private boolean turnedAway;
    private boolean spoke;

    private Connection(Services node, LocalPeer peer) {
        this.node = node;
        this.peer = peer;
    }

    public static LocalPeer.Receiver accept(Services node, LocalPeer peer) {
        Connection connection = new Connection(node, peer);
        if (!peer.isSameUser()) {
            connection.turnAway(
                    Protocol.GREETING, Uverbs.notServed("the agent runs as another user, and serves only its own"));
        } else if (peer.pid() == 0) {
            connection.turnAway(
                    Protocol.GREETING,
                    Uverbs.notServed("the agent is in another PID namespace, and cannot see this process"));
        } else {
            peer.send(Protocol.text(Protocol.GREETING, 0, node.uverbs().listSysfs()));
        }
        return connection;
    }

    @Override
    public void onMessage(LocalMessage message) {
        spoke = true;
        if (role != null) {
            role.onMessage(message);
        } else if (!turnedAway) {
            try {
                serve(message);
            } catch (Refused refused) {
                turnAway(Protocol.DONE, refused);
            }
        }
    }

    @Override
    public void onCaughtUp() {
        if (role != null) {
            role.onCaughtUp();
        }
    }

    /** Only {@code exec} and its like read the greeting and hang up. */
    @Override
    public void onClosed() {
        if (role != null) {
            role.onClosed();
        } else if (!spoke && !turnedAway) {
            node.starts().onStarted();
        }
    }

    private void serve(LocalMessage message) {
        switch (message.kind()) {
            case Protocol.READ_SYSFS ->
                answer(node.uverbs().readSysfs(message.body().toString(StandardCharsets.UTF_8)));
            case Protocol.FIND_HOST -> findHost(message.body().toString(StandardCharsets.UTF_8));
            case Protocol.COMPLAIN -> {
                node.incidents()
                        .record(peer.caller()
                                .sign(Uverbs.notServed(message.body().toString(StandardCharsets.UTF_8))
                                        .toIncident()));
                answer("");
            }
            case Protocol.START_CM -> answer("");
            case Protocol.CM_COMMAND -> peer.send(node.ucma().run(peer, message));
            case Protocol.OPEN_CM -> become(node.ucma().openChannel(peer, message.value()));
            case Protocol.JOIN -> become(node.uverbs().join(peer, message.value()));
            default -> become(node.uverbs().open(peer, message));
        }
    }

    private void findHost(String host) {
        node.hosts()
                .resolve(
                        host,
                        found -> answer(String.join(
                                " ", NetUtil.intToIpAddress(found.address().ipv4()), found.name(), found.socketHost())),
                        reason -> peer.send(new LocalMessage(
                                Protocol.DONE,
                                reason.cause() == ResolveCause.UNKNOWN_HOST ? 0 : ErrorNumber.ERROR_NUMBER_EIO_VALUE)));
    }

    private void become(LocalPeer.Receiver chosen) {
        role = chosen;
        node.starts().onOpened();
        answer("");
    }

    private void answer(String text) {
        peer.send(Protocol.text(Protocol.DONE, 0, text));
    }

    private void turnAway(int kind, Refused refused) {
        turnedAway = true;
        node.incidents().record(peer.caller().sign(refused.toIncident()).setOperation("OPEN_DEVICE"));
        peer.send(Protocol.text(kind, refused.refusal().getErrorNumberValue(), refused.sentence()));
        peer.close();
    }
}
