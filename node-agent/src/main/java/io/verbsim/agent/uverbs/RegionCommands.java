package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Key;
import io.verbsim.agent.memory.Registrar;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.KeyVerbs;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.RegMrRequest;
import io.verbsim.v1.RegMrResponse;

/** Registers a program's memory. The program checks each range first, as only it can do that quickly. */
final class RegionCommands {
    /** IBV_ACCESS_HUGETLB, and the optional flags such as RELAXED_ORDERING, which a device may ignore. */
    private static final int ACCESS_HINTS = 1 << 7 | 0x3ff << 20;

    private static final int ACCESS_ON_DEMAND = 1 << 6;
    private static final int CHANGE_TRANSLATION = 1;
    private static final int CHANGE_PD = 2;
    private static final int CHANGE_ACCESS = 4;
    private static final long PAGE_OFFSET = 0xfff;

    private final KeyVerbs keys;
    private final Upcalls program;

    RegionCommands(KeyVerbs keys, Upcalls program) {
        this.keys = keys;
        this.program = program;
    }

    void register(Command command, Runnable onDone) {
        ByteBuf in = command.request;
        Registrar.Span span = readSpan(in);
        RegMrRequest.Builder request = RegMrRequest.newBuilder()
                .setAddr(span.address())
                .setLength(span.length())
                .setPd(in.readIntLE())
                .setAccess(rights(in.readIntLE()));
        requireSamePageOffset(span);
        if ((request.getAccess() & Access.ZERO_BASED) == 0) {
            request.setIova(span.iova());
        }
        program.populate(span.address(), span.length(), writes(request.getAccess()), () -> {
            RegMrResponse region = keys.register(request.build());
            command.add(region.getMr(), region.getLkey(), region.getRkey());
            onDone.run();
        });
    }

    void reregister(Command command, Runnable onDone) {
        ByteBuf in = command.request;
        int mr = in.readIntLE();
        int changes = Checks.inRange(
                "the flags of ibv_rereg_mr", in.readIntLE(), 1, CHANGE_TRANSLATION | CHANGE_PD | CHANGE_ACCESS);
        Registrar.Span asked = readSpan(in);
        int askedPd = in.readIntLE();
        int askedAccess = in.readIntLE();
        Key region = keys.region(mr);
        int pd = (changes & CHANGE_PD) != 0 ? askedPd : region.pd();
        int access = (changes & CHANGE_ACCESS) != 0 ? rights(askedAccess) : region.access();
        Registrar.Span span = (changes & CHANGE_TRANSLATION) != 0 ? asked : null;
        Runnable change = () -> {
            keys.reregister(mr, pd, span, access);
            command.add(keys.lkey(region), region.value());
            onDone.run();
        };
        if (span != null) {
            requireSamePageOffset(span);
            program.populate(span.address(), span.length(), writes(access), change);
        } else if (writes(access) && !writes(region.access())) {
            program.populate(region.addressAt(0), region.length(), true, change);
        } else {
            change.run();
        }
    }

    private static Registrar.Span readSpan(ByteBuf in) {
        return new Registrar.Span(in.readLongLE(), in.readLongLE(), in.readLongLE());
    }

    private static int rights(int flags) {
        if ((flags & ACCESS_ON_DEMAND) != 0) {
            throw Refused.unsupported(VerbsCause.NOT_SUPPORTED, "the device has no on-demand paging");
        }
        return flags & ~ACCESS_HINTS;
    }

    /** Linux pins for writing if a window could later be given the right to. */
    private static boolean writes(int access) {
        return (access & (Access.LOCAL_WRITE | Access.MW_BIND)) != 0;
    }

    private static void requireSamePageOffset(Registrar.Span span) {
        if (((span.address() ^ span.iova()) & PAGE_OFFSET) != 0) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE,
                    "the iova 0x%x must have the same offset in its page as the address 0x%x",
                    span.iova(),
                    span.address());
        }
    }
}
