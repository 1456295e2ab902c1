package io.verbsim.sdk;

import com.google.common.base.CaseFormat;
import com.google.common.base.Throwables;
import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.Status;
import io.grpc.protobuf.StatusProto;
import io.verbsim.v1.Command;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.SendWr;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Turns what a server said against a call into an exception. */
final class Refusals {
    private Refusals() {}

    /** The name of its unary call, such as PostSend. */
    static String verb(Command command) {
        return CaseFormat.UPPER_UNDERSCORE.to(
                CaseFormat.UPPER_CAMEL, command.getVerbCase().name());
    }

    /** The note follows the name of the verb. */
    static RefusedException of(String node, Command command, Refusal refusal, String note) {
        List<Long> ids = switch (command.getVerbCase()) {
            case POST_SEND ->
                command.getPostSend().getWrsList().stream().map(SendWr::getWrId).toList();
            case POST_RECV -> ids(command.getPostRecv().getWrsList());
            case POST_SRQ_RECV -> ids(command.getPostSrqRecv().getWrsList());
            default -> List.of();
        };
        int index = refusal.getBadIndex();
        Long id = refusal.hasBadIndex() && index >= 0 && index < ids.size() ? ids.get(index) : null;
        String request = id == null ? "" : " of request " + Long.toUnsignedString(id);
        // The application posted it as a chain of one.
        boolean alone = id != null && command.getPostSend().getSeparately();
        return new RefusedException(
                verb(command) + request + " on " + node + note,
                alone ? refusal.toBuilder().setBadIndex(0).build() : refusal,
                id);
    }

    private static List<Long> ids(List<RecvWr> receives) {
        return receives.stream().map(RecvWr::getWrId).toList();
    }

    /** The refusal among the details of a gRPC failure, if it has one. */
    static Optional<Refusal> within(Throwable failure) {
        var status = StatusProto.fromThrowable(failure);
        for (Any detail : status == null ? List.<Any>of() : status.getDetailsList()) {
            if (detail.is(Refusal.class)) {
                try {
                    return Optional.of(detail.unpack(Refusal.class));
                } catch (InvalidProtocolBufferException garbled) {
                    return Optional.empty();
                }
            }
        }
        return Optional.empty();
    }

    /** The end of a sentence that says why a gRPC call failed. */
    static String why(Throwable failure) {
        Status status = Status.fromThrowable(failure);
        String text = status.getCause() == null
                ? null
                : Throwables.getRootCause(status.getCause()).getMessage();
        if (text == null) {
            text = Objects.requireNonNullElse(
                    status.getDescription(), status.getCode().name());
        }
        if (text.startsWith("First received frame was not SETTINGS")) {
            return "that port does not speak gRPC.";
        }
        text = text.lines().findFirst().orElse("").strip();
        return text.endsWith(".") ? text : text + ".";
    }
}
