package io.verbsim.sdk;

import io.verbsim.v1.Command;
import io.verbsim.v1.DestroyAhRequest;

/** Where a UD send goes, as {@code ibv_ah}. See {@link SendRequest#to}. */
public final class AddressHandle implements AutoCloseable {
    final Handle handle;

    private final AddressVector address;

    AddressHandle(Session session, int number, AddressVector address) {
        this.handle = new Handle(session, "AH", number);
        this.address = address;
    }

    public AddressVector address() {
        return address;
    }

    /** Destroys the handle. Requests already posted with it are not affected. */
    @Override
    public void close() {
        handle.close(
                Command.newBuilder().setDestroyAh(DestroyAhRequest.newBuilder().setAh(handle.number)));
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
