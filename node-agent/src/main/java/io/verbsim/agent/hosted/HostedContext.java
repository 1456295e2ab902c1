package io.verbsim.agent.hosted;

import io.verbsim.agent.check.Checker;
import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.DriverSrq;
import io.verbsim.agent.memory.Arena;
import io.verbsim.agent.memory.Quota;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.Cq;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.AllocPdResponse;
import io.verbsim.v1.CreateAhFromWcRequest;
import io.verbsim.v1.CreateAhFromWcResponse;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.CreateQpResponse;
import io.verbsim.v1.CreateSrqRequest;
import io.verbsim.v1.CreateSrqResponse;
import io.verbsim.v1.Delivery;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.RecvWr;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A verbs context with the memory and the driver that a program would bring. Its calls throw {@link Refused}. */
public final class HostedContext {
    /** Addresses then look like those of a process. */
    private static final int FIRST_SLOTS = 0x1000;

    /** The client's side. No call may come back into the context before it returns. */
    public interface Listener {
        /** There is a new completion or event, or a CQ needs the client's count. */
        void onActivity();

        default void onBufferWritten() {}

        /** Completions of this QP that were pushed and not yet polled no longer exist. */
        default void onRetraction(int cq, int qpNumber) {}
    }

    final Listener listener;
    final DriverServices services;
    private final Context verbs;
    private final Driver driver;
    private final BufferVerbs buffers;
    private final NumberMap<HostedCq> cqs = new NumberMap<>();
    private final NumberMap<DriverSrq> srqs = new NumberMap<>();
    private final NumberMap<HostedQp> qps = new NumberMap<>();
    private final Deque<HostedCq> toPush = new ArrayDeque<>();

    HostedContext(Node node, Driver driver, Listener listener) {
        Quota quota = node.newQuota();
        Arena data = new Arena(quota, FIRST_SLOTS + node.random().nextInt(FIRST_SLOTS), listener::onBufferWritten);
        Arena rings = new Arena(quota, 1, () -> {});
        this.listener = listener;
        this.driver = driver;
        this.verbs = node.open(new VerbsListener(), data, rings);
        this.services = new DriverServices(this, verbs, rings, data);
        this.buffers = new BufferVerbs(data, node.bufferNumbers(), verbs.heap(), verbs.checker());
    }

    /** For the verbs in which no driver has a part. */
    public Context verbs() {
        return verbs;
    }

    public BufferVerbs buffers() {
        return buffers;
    }

    /** As in the kernel, and unlike in a program, each PD comes with a local DMA key. */
    public AllocPdResponse allocPd() {
        return verbs.keys().allocPd(/* localDma= */ true);
    }

    /** Completions can be pushed only to a context that has a session. */
    public HostedCq createCq(CreateCqRequest request, boolean session) {
        Checks.atMost("delivery", request.getDeliveryValue(), Delivery.DELIVERY_PUSH_AUTO_ACK_VALUE);
        Delivery usual = session ? Delivery.DELIVERY_PUSH : Delivery.DELIVERY_POLL;
        Delivery delivery = request.getDelivery() == Delivery.DELIVERY_UNSPECIFIED ? usual : request.getDelivery();
        if (!session && delivery != Delivery.DELIVERY_POLL) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "completions cannot be pushed to a context without a session");
        }
        List<DriverCq> made = new ArrayList<>(1);
        Cq cq = verbs.cqs().create(request.getCqe(), number -> {
            made.add(driver.createCq(services, number, request.getCqe()));
            return made.get(0).layout();
        });
        cqs.put(cq.number(), new HostedCq(this, cq, made.get(0), delivery));
        return cq(cq.number());
    }

    public HostedCq cq(int number) {
        return cqs.get(verbs.cqs().get(number).number());
    }

    public void destroyCq(int number) {
        HostedCq cq = cq(number);
        verbs.cqs().destroy(number);
        cqs.remove(number);
        toPush.remove(cq);
        cq.driver.destroy();
    }

    /** Takes the CQ that has waited longest with something for its client. */
    public @Nullable HostedCq nextToPush() {
        HostedCq cq = toPush.poll();
        if (cq != null) {
            cq.awaitsPush = false;
        }
        return cq;
    }

    public CreateSrqResponse createSrq(CreateSrqRequest request) {
        CreateSrqResponse srq = verbs.srqs().create(request, number -> {
            srqs.put(number, driver.createSrq(services, number, request.getMaxWr(), request.getMaxSge()));
            return srqs.get(number).layout();
        });
        verbs.srqs().get(srq.getSrq()).show(srqs.get(srq.getSrq()));
        return srq;
    }

    public void postSrq(int number, List<RecvWr> requests) {
        verbs.srqs().get(number);
        Posts.make(
                verbs.checker(),
                Checker.Queue.SHARED,
                number,
                EmptySges.outOfReceives(requests),
                Posts::ofReceive,
                srqs.get(number)::postRecv);
    }

    public void destroySrq(int number) {
        verbs.srqs().destroy(number);
        srqs.get(number).destroy();
        srqs.remove(number);
    }

    public CreateQpResponse createQp(CreateQpRequest request) {
        List<DriverQp> made = new ArrayList<>(1);
        DriverSrq srq = request.hasSrq() ? srqs.find(request.getSrq()) : null;
        CreateQpResponse created = verbs.qps().create(request, spec -> {
            Driver.Attached attached =
                    new Driver.Attached(cq(request.getSendCq()).driver, cq(request.getRecvCq()).driver, srq);
            made.add(driver.createQp(services, spec, attached));
            return made.get(0).layout();
        });
        List<HostedCq> used = Stream.of(request.getSendCq(), request.getRecvCq())
                .distinct()
                .map(this::cq)
                .toList();
        qps.put(
                created.getQpNum(),
                new HostedQp(services, verbs.checker(), verbs.qps().get(created.getQpNum()), made.get(0), used, srq));
        return created;
    }

    public HostedQp qp(int number) {
        HostedQp qp = qps.find(number);
        return qp != null ? qp : qps.get(verbs.qps().get(number).number());
    }

    public void destroyQp(int number) {
        verbs.qps().destroy(number);
        qps.get(number).destroy();
        qps.remove(number);
    }

    public int createAh(int pd, AhAttr attr) {
        int number = verbs.datagrams().createAh(pd, attr);
        try {
            services.addressHandles.put(
                    number, driver.createAh(services, pd, verbs.datagrams().destination(number)));
            return number;
        } catch (Refused refused) {
            destroyAh(number);
            throw refused;
        }
    }

    public CreateAhFromWcResponse createAh(CreateAhFromWcRequest request) {
        AhAttr attr = verbs.datagrams().sender(request.getCompletion(), request.getGrh());
        return CreateAhFromWcResponse.newBuilder()
                .setAh(createAh(request.getPd(), attr))
                .setAttr(attr)
                .build();
    }

    public void destroyAh(int number) {
        verbs.datagrams().destroyAh(number);
        services.addressHandles.remove(number);
    }

    /** Destroys every object, and frees the memory. */
    public void close() {
        verbs.close();
    }

    void queueForPush(HostedCq cq) {
        if (!cq.awaitsPush) {
            cq.awaitsPush = true;
            toPush.add(cq);
        }
    }

    private final class VerbsListener implements Context.Listener {
        @Override
        public void onActivity() {
            listener.onActivity();
        }

        @Override
        public void onFlushed(int qpNumber, IncidentRecord reason) {
            qps.get(qpNumber).onFlushed(reason);
        }

        /** A driver may hold something of the whole node for a QP, as cxgb3 does page lists. */
        @Override
        public void onClosed() {
            qps.values().forEach(qp -> qp.driver.destroy());
            qps.clear();
            toPush.clear();
            buffers.close();
            services.rings().close();
        }
    }
}
