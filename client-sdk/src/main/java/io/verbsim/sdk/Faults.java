package io.verbsim.sdk;

import io.verbsim.v1.AddFaultRequest;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.ListFaultsRequest;
import io.verbsim.v1.ReleaseFramesRequest;
import io.verbsim.v1.RemoveFaultRequest;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The faults of a fabric. They act in the order in which they were added. A call that names a fault, link or node that
 * does not exist throws a {@link RefusedException}. It is thread-safe.
 */
public final class Faults {
    private final Channels channels;
    private final Set<Fault> own = new LinkedHashSet<>();

    Faults(Channels channels) {
        this.channels = channels;
    }

    /**
     * Returns once the fault is in force. It ends with this client at the latest, even if the process is killed.
     *
     * @throws RefusedException if the fault makes no sense, or no frame could match it
     */
    public Fault add(FaultSpec spec) {
        FaultStream stream = new FaultStream(channels);
        stream.start(spec.wire);
        Fault fault = new Fault(this, stream);
        synchronized (own) {
            own.removeIf(Fault::ended);
            own.add(fault);
        }
        return fault;
    }

    /** As {@link #add}, for a fault that outlives this client and lasts until it is {@linkplain #remove removed}. */
    public FaultStatus addLasting(FaultSpec spec) {
        AddFaultRequest request =
                AddFaultRequest.newBuilder().setRule(spec.wire).build();
        return new FaultStatus(
                channels.call(FabricGrpc.getAddFaultMethod(), request).getFault());
    }

    /** All that are in force, whoever added them. */
    public List<FaultStatus> list() {
        return list("");
    }

    /** The fault of this name. */
    public FaultStatus status(String name) {
        if (name.isEmpty()) {
            throw new IllegalArgumentException("The name of a fault cannot be empty.");
        }
        return list(name).get(0);
    }

    /** Ends a fault as {@link Fault#close} does, whoever added it, and returns its last counts. */
    public FaultStatus remove(String name) {
        RemoveFaultRequest request =
                RemoveFaultRequest.newBuilder().setName(name).build();
        return new FaultStatus(
                channels.call(FabricGrpc.getRemoveFaultMethod(), request).getFault());
    }

    /** Sends on at most this many of the oldest frames that a hold fault holds, and returns how many it did. */
    public int release(String name, int frames) {
        return letGo(name, frames, false);
    }

    /** As {@link #release}, but the frames are dropped. */
    public int discard(String name, int frames) {
        return letGo(name, frames, true);
    }

    void closeAll() {
        List<Fault> open;
        synchronized (own) {
            open = List.copyOf(own);
            own.clear();
        }
        open.forEach(Fault::close);
    }

    private List<FaultStatus> list(String name) {
        ListFaultsRequest request = ListFaultsRequest.newBuilder().setName(name).build();
        return channels.look(FabricGrpc.getListFaultsMethod(), request).getFaultsList().stream()
                .map(FaultStatus::new)
                .toList();
    }

    private int letGo(String name, int frames, boolean discard) {
        ReleaseFramesRequest request = ReleaseFramesRequest.newBuilder()
                .setName(name)
                .setCount(Values.count("number of frames", frames))
                .setDiscard(discard)
                .build();
        return channels.call(FabricGrpc.getReleaseFramesMethod(), request).getReleased();
    }
}
