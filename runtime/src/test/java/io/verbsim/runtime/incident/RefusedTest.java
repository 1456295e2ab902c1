package io.verbsim.runtime.incident;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.protobuf.StatusProto;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.Refusal;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class RefusedTest {
    @ParameterizedTest
    @CsvSource({
        "EINVAL, INVALID_ARGUMENT",
        "ENODEV, NOT_FOUND",
        "ENOMEM, RESOURCE_EXHAUSTED",
        "EBUSY, FAILED_PRECONDITION",
        "EADDRINUSE, ALREADY_EXISTS",
        "EOPNOTSUPP, UNIMPLEMENTED"
    })
    void statusFollowsTheErrnoAndCarriesTheRefusal(String errno, String code) throws IOException {
        Refused refused = Refused.of(
                        ErrorNumber.valueOf("ERROR_NUMBER_" + errno), new Reason(() -> "WHY", "a sentence"))
                .at(2);

        Throwable status = refused.toStatus();

        assertThat(status).hasMessage(code + ": a sentence");
        assertThat(StatusProto.fromThrowable(status).getDetails(0).unpack(Refusal.class))
                .isEqualTo(refused.refusal());
    }
}
