package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.v1.AddFaultRequest;
import io.verbsim.v1.AddFaultResponse;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.FaultRule;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.ListIncidentsRequest;
import io.verbsim.v1.ListIncidentsResponse;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Gid;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** In virtual time, since a listing leaves out what an agent has not reported within two seconds. */
final class IncidentListingTest {
    private final TestFabric fabric = new TestFabric(TestFabric.Time.VIRTUAL);

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void incidentsAreFetchedPagedFilteredAndStampedWithTheirTrueNode() {
        FakeAgent a = fabric.join("node-a");
        FakeAgent b = fabric.join("node-b");
        a.record(IncidentRecord.newBuilder().setCode("ONE").setNode("node-b"));
        a.record(IncidentRecord.newBuilder().setCode("HUGE").setSentence("x".repeat(5000)));
        a.record(IncidentRecord.newBuilder().setCode("TWO"));
        b.record(IncidentRecord.newBuilder().setCode("OTHER"));
        ListIncidentsRequest.Builder ofA =
                ListIncidentsRequest.newBuilder().setNode("node-a").setLimit(1);

        ListIncidentsResponse first = fabric.incidents(ofA);
        ListIncidentsResponse second = fabric.incidents(ofA.setCursor(first.getNextCursor()));

        assertThat(first.getIncidentsList()).map(IncidentRecord::getCode).containsExactly("ONE");
        assertThat(second.getIncidentsList()).map(IncidentRecord::getCode).containsExactly("TWO");
        assertThat(fabric.incidents()).map(IncidentRecord::getNode).containsExactly("node-a", "node-a", "node-b");
    }

    @ParameterizedTest
    @EnumSource(names = {"FAULT_ACTION_DROP", "FAULT_ACTION_HOLD", "FAULT_ACTION_CORRUPT"})
    void faultsIncidentNamesBothAddressesOfAGlobalInfinibandFrame(FaultAction action) {
        FakeAgent a = fabric.joinInfiniband("node-a");
        AddFaultRequest add = AddFaultRequest.newBuilder()
                .setRule(FaultRule.newBuilder().setAction(action))
                .build();
        fabric.<AddFaultResponse>call(response -> fabric.fabric().addFault(add, response));
        AddressVector to = FakeAgent.routeToLid(9);
        to.gid(Gid.ofGuid(7));

        a.send(to, 72, 1);
        fabric.pass(Duration.ofMillis(1));

        assertThat(fabric.incidents().get(0))
                .extracting(IncidentRecord::getCode, IncidentRecord::getPeerLid, IncidentRecord::getPeerGid)
                .containsExactly(action.name().replace("_ACTION", ""), 9, "fe80::7");
    }
}
