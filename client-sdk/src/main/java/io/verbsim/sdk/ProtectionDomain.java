package io.verbsim.sdk;

import com.google.protobuf.ByteString;
import io.verbsim.v1.AllocMrRequest;
import io.verbsim.v1.AllocMwRequest;
import io.verbsim.v1.AllocPdResponse;
import io.verbsim.v1.Command;
import io.verbsim.v1.CreateAhFromWcRequest;
import io.verbsim.v1.CreateAhFromWcResponse;
import io.verbsim.v1.CreateAhRequest;
import io.verbsim.v1.CreateSrqRequest;
import io.verbsim.v1.DeallocPdRequest;
import io.verbsim.v1.MwType;
import io.verbsim.v1.RegMrRequest;
import java.util.ArrayList;
import java.util.List;

/** A protection domain: a QP can use only the keys and address handles of its own. */
public final class ProtectionDomain implements AutoCloseable {
    /** At least as many requests as any device grants a queue of the default size. */
    private static final int OWN_CQ_CAPACITY = 256;

    final Handle handle;

    private final Context context;
    private final Session session;
    private final int localDmaKey;

    ProtectionDomain(Context context, Session session, AllocPdResponse allocated) {
        this.context = context;
        this.session = session;
        this.handle = new Handle(session, "PD", allocated.getPd());
        this.localDmaKey = allocated.getLocalDmaLkey();
    }

    public Context context() {
        return context;
    }

    /** An lkey for every buffer of the context, at the buffer's own address. It is never valid remotely. */
    public int localDmaKey() {
        return localDmaKey;
    }

    /** Allocates a zeroed buffer and registers all of it. Closing the region leaves its {@link MemoryRegion#buffer}. */
    public MemoryRegion allocRegion(long length, Access... access) {
        Buffer buffer = context.allocate(length);
        try {
            return register(buffer, access);
        } catch (RuntimeException e) {
            buffer.close();
            throw e;
        }
    }

    /** Registers a whole buffer. */
    public MemoryRegion register(Buffer buffer, Access... access) {
        return register(buffer, 0, buffer.length(), access);
    }

    /** Registers part of a buffer. Its keys reach it at its own address, or at 0 with {@link Access#ZERO_BASED}. */
    public MemoryRegion register(Buffer buffer, long offset, long length, Access... access) {
        long iova = List.of(access).contains(Access.ZERO_BASED) ? 0 : buffer.address() + offset;
        return register(buffer, iova, registration(buffer, offset, length, access));
    }

    /** Registers part of a buffer so that its keys reach the first byte at {@code iova}. */
    public MemoryRegion registerAt(long iova, Buffer buffer, long offset, long length, Access... access) {
        return register(
                buffer, iova, registration(buffer, offset, length, access).setIova(iova));
    }

    private RegMrRequest.Builder registration(Buffer buffer, long offset, long length, Access[] access) {
        buffer.handle.useIn(session);
        return RegMrRequest.newBuilder()
                .setPd(handle.use())
                .setAddr(buffer.addressOf(offset, length))
                .setLength(length)
                .setAccess(Codes.ACCESS.encodeBits(access));
    }

    private MemoryRegion register(Buffer buffer, long iova, RegMrRequest.Builder request) {
        long length = request.getLength();
        return session.call(
                Command.newBuilder().setRegMr(request),
                reply -> new MemoryRegion(this, buffer, iova, length, reply.getRegMr()));
    }

    /** Allocates a region for fast-register requests of up to this many pages. */
    public FastRegion allocFastRegion(int maxPages) {
        AllocMrRequest.Builder request =
                AllocMrRequest.newBuilder().setPd(handle.use()).setMaxPages(Values.count("page limit", maxPages));
        return session.call(
                Command.newBuilder().setAllocMr(request), reply -> new FastRegion(session, reply.getAllocMr()));
    }

    /** Allocates a memory window, which grants nothing until it is bound. */
    public MemoryWindow allocWindow(MemoryWindow.Type type) {
        AllocMwRequest.Builder request = AllocMwRequest.newBuilder()
                .setPd(handle.use())
                .setType(
                        switch (type) {
                            case TYPE_1 -> MwType.MW_TYPE_1;
                            case TYPE_2 -> MwType.MW_TYPE_2;
                        });
        return session.call(
                Command.newBuilder().setAllocMw(request), reply -> new MemoryWindow(session, type, reply.getAllocMw()));
    }

    /**
     * Creates a QP in RESET with the defaults of {@link QpOptions#of}, and a CQ for each of its two queues. Closing the
     * QP closes those, so no other QP may use them.
     */
    public QueuePair createQp(QueuePair.Type type) {
        List<CompletionQueue> cqs = new ArrayList<>();
        try {
            cqs.add(context.createCq(OWN_CQ_CAPACITY));
            cqs.add(context.createCq(OWN_CQ_CAPACITY));
            return createQp(QpOptions.of(type, cqs.get(0)).receiveCq(cqs.get(1)), /* ownsCqs= */ true);
        } catch (RuntimeException e) {
            cqs.forEach(CompletionQueue::close);
            throw e;
        }
    }

    /** Creates a QP in RESET with the defaults of {@link QpOptions#of}. */
    public QueuePair createQp(QueuePair.Type type, CompletionQueue cq) {
        return createQp(QpOptions.of(type, cq));
    }

    /** Creates a QP in RESET. */
    public QueuePair createQp(QpOptions options) {
        return createQp(options, /* ownsCqs= */ false);
    }

    private QueuePair createQp(QpOptions options, boolean ownsCqs) {
        return session.call(
                Command.newBuilder().setCreateQp(options.toWire(session).setPd(handle.use())), reply -> {
                    QueuePair qp = new QueuePair(this, options, reply.getCreateQp(), ownsCqs);
                    session.deliveries.qps.put(qp.number(), qp);
                    return qp;
                });
    }

    /** Creates a shared receive queue of at least this size. The keys of its receives are checked against this PD. */
    public SharedReceiveQueue createSrq(int maxWr, int maxSge) {
        CreateSrqRequest.Builder request = CreateSrqRequest.newBuilder()
                .setPd(handle.use())
                .setMaxWr(Values.count("queue depth", maxWr))
                .setMaxSge(Values.count("number of SGEs", maxSge));
        return session.call(Command.newBuilder().setCreateSrq(request), reply -> {
            SharedReceiveQueue srq = new SharedReceiveQueue(session, reply.getCreateSrq());
            session.deliveries.srqs.put(srq.handle.number, srq);
            return srq;
        });
    }

    /** Creates an address handle for UD sends. */
    public AddressHandle createAh(AddressVector address) {
        return session.call(
                Command.newBuilder()
                        .setCreateAh(
                                CreateAhRequest.newBuilder().setPd(handle.use()).setAttr(address.wire)),
                reply -> new AddressHandle(session, reply.getCreateAh().getAh(), address));
    }

    /**
     * Creates an address handle that leads back to the sender of a datagram.
     *
     * @param received the receive buffer, or at least its first {@link QueuePair#GRH_LENGTH} bytes; it may be empty if
     *     the completion has no GRH
     */
    public AddressHandle createAh(Completion completion, byte[] received) {
        CreateAhFromWcRequest.Builder request = CreateAhFromWcRequest.newBuilder()
                .setPd(handle.use())
                .setCompletion(completion.wc)
                .setGrh(ByteString.copyFrom(received, 0, Math.min(received.length, QueuePair.GRH_LENGTH)));
        return session.call(Command.newBuilder().setCreateAhFromWc(request), reply -> {
            CreateAhFromWcResponse created = reply.getCreateAhFromWc();
            return new AddressHandle(session, created.getAh(), new AddressVector(created.getAttr()));
        });
    }

    /** Frees the domain. Refused with EBUSY while anything made from it is open. */
    @Override
    public void close() {
        handle.close(
                Command.newBuilder().setDeallocPd(DeallocPdRequest.newBuilder().setPd(handle.number)));
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
