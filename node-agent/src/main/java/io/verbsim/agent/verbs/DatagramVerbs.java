package io.verbsim.agent.verbs;

import com.google.protobuf.ByteString;
import io.verbsim.agent.transport.ib.MulticastGroups;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.QpType;
import io.verbsim.v1.Wc;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Gid;
import java.util.LinkedHashSet;
import java.util.Set;

/** Address handles and multicast groups. */
public final class DatagramVerbs {
    private record Ah(String name, Pd pd, AddressVector path) {}

    private record Attachment(Qp qp, Gid group) {
        String name() {
            return "the multicast group " + group;
        }
    }

    private final Context context;
    private final Node node;
    private final Handles<Ah> handles;
    private final Set<Attachment> attachments = new LinkedHashSet<>();

    DatagramVerbs(Context context, Node node) {
        this.context = context;
        this.node = node;
        this.handles = new Handles<>(node.ahNumbers, context.heap());
    }

    public int createAh(int pdNumber, AhAttr attr) {
        node.requireAny(node.attributes.getMaxAh(), "address handles");
        Pd pd = context.keys().pd(pdNumber);
        AddressVector path = Paths.resolve(attr, node.port.address());
        return handles.create(HeapCost.AH, number -> {
            Ah ah = new Ah("address handle " + number, pd, path);
            pd.users().add(ah.name());
            return ah;
        });
    }

    /** The address of the sender of a datagram, from its completion and the 40 bytes before its payload. */
    public AhAttr sender(Wc completion, ByteString routeHeader) {
        return Paths.toSender(completion, routeHeader, node.port.address());
    }

    public void destroyAh(int number) {
        handles.destroy(number, DatagramVerbs::destroy);
    }

    public void attach(int qpNumber, String gid) {
        Attachment attachment = attachment(qpNumber, gid);
        if (attachments.contains(attachment)) {
            return;
        }
        MulticastGroups groups = node.infiniband.groups();
        int members = groups.members(attachment.group()).size();
        if (members == 0 && groups.count() >= node.attributes.getMaxMcastGrp()) {
            throw Refused.noMemory(
                    VerbsCause.LIMIT_EXCEEDED,
                    "the node is already in the %d multicast groups that it may be in",
                    groups.count());
        }
        if (members >= node.attributes.getMaxMcastQpAttach()) {
            throw Refused.noMemory(
                    VerbsCause.LIMIT_EXCEEDED,
                    "%s already has the %d QPs that it may have on a node",
                    attachment.name(),
                    members);
        }
        context.heap().take(HeapCost.ATTACHMENT, "member of a multicast group");
        attachments.add(attachment);
        attachment.qp().users.add(attachment.name());
        groups.attach(attachment.group(), attachment.qp().infiniband);
    }

    public void detach(int qpNumber, String gid) {
        Attachment attachment = attachment(qpNumber, gid);
        if (!attachments.remove(attachment)) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "QP %d is not attached to %s", qpNumber, attachment.name());
        }
        leave(attachment);
    }

    public AddressVector destination(int addressHandle) {
        return handles.get(addressHandle).path();
    }

    void close() {
        attachments.forEach(this::leave);
        attachments.clear();
        handles.destroyAll(DatagramVerbs::destroy);
    }

    private Attachment attachment(int qpNumber, String gid) {
        node.requireAny(node.attributes.getMaxMcastGrp(), "multicast groups");
        Qp qp = context.qps().get(qpNumber);
        Gid group = Paths.gid(gid, node.port.address());
        if (qp.type() != QpType.QP_TYPE_UD) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE,
                    "QP %d is %s, and only a UD QP can join a multicast group",
                    qpNumber,
                    Words.name(qp.type()));
        }
        if (!group.isMulticast()) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "%s is not a multicast GID", group);
        }
        return new Attachment(qp, group);
    }

    private void leave(Attachment attachment) {
        context.heap().give(HeapCost.ATTACHMENT);
        attachment.qp().users.remove(attachment.name());
        node.infiniband.groups().detach(attachment.group(), attachment.qp().infiniband);
    }

    private static void destroy(Ah ah) {
        ah.pd().users().remove(ah.name());
    }
}
