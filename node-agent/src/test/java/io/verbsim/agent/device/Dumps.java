package io.verbsim.agent.device;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.MoreCollectors;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.RingEntry;
import io.verbsim.v1.RingField;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.RingSegment;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import java.util.Arrays;
import java.util.List;

/** Holds the dump of a ring against a recording. */
public final class Dumps {
    private Dumps() {}

    /** Every segment of the entry in a slot has the recorded bytes, and no recorded byte but a zero is left out. */
    public static RingEntry assertShows(RingRecord ring, int slot, JsonNode recorded) {
        RingEntry entry = ring.getEntriesList().stream()
                .filter(each -> each.getSlot() == slot)
                .collect(MoreCollectors.onlyElement());
        byte[] expected = Vectors.bytes(recorded.get("hex"));
        byte[] shown = new byte[Math.max(expected.length, 1024)];
        entry.getSegmentsList().stream()
                .filter(RingSegment::hasOffset)
                .forEach(segment -> segment.getData().copyTo(shown, segment.getOffset()));
        Vectors.assertMatches(Arrays.copyOf(shown, expected.length), expected, Vectors.bytes(recorded.get("mask")));
        return entry;
    }

    /** The entry's fields are those of the request that the recorded driver was given. */
    public static void assertDecodes(RingEntry entry, SendWr request) {
        String operation = Words.name(request.getOpcode());
        assertThat(entry.getSummary()).isEqualTo(operation);
        assertThat(entry.getWrId()).isEqualTo(request.getWrId());
        if (operation.matches("FAST_REG_MR")) {
            assertThat(values(entry, "iova"))
                    .containsExactly(hex(request.getFastReg().getIova()));
            assertThat(values(entry, "key|stag"))
                    .containsExactly(hex(request.getFastReg().getKey()));
        } else if (operation.matches("BIND_MW")) {
            assertThat(values(entry, "rkey"))
                    .containsExactly(hex(request.getBindMw().getRkey()));
            assertThat(values(entry, "addr"))
                    .containsExactly(hex(request.getBindMw().getAddr()));
        } else if (operation.matches("LOCAL_INV")) {
            assertThat(values(entry, "key|stag|invalidate_rkey")).containsExactly(hex(request.getInvalidateRkey()));
        } else {
            assertDecodesMessage(entry, request, operation);
        }
    }

    private static void assertDecodesMessage(RingEntry entry, SendWr request, String operation) {
        List<ScatterGather> sges = Bench.nonEmpty(request.getSgListList());
        if (entry.getSegmentsList().stream()
                        .noneMatch(segment -> segment.getName().equals("inline"))
                && values(entry, "inline").isEmpty()) {
            assertThat(sges.stream().map(sge -> hex(sge.getAddr())).toList()).isSubsetOf(values(entry, "addr"));
        }
        if (operation.matches(".*(RDMA|ATOMIC).*") && !sges.isEmpty()) {
            assertThat(values(entry, "remote_addr")).containsExactly(hex(request.getRemoteAddr()));
            assertThat(values(entry, "rkey|remote_stag")).containsExactly(hex(request.getRkey()));
        }
        if (operation.endsWith("IMM")) {
            assertThat(values(entry, "imm")).containsExactly(hex(request.getImmData()));
        }
        if (operation.contains("ATOMIC")) {
            assertThat(values(entry, "add|compare")).containsExactly(hex(request.getCompareAdd()));
        }
    }

    private static List<String> values(RingEntry entry, String names) {
        return entry.getSegmentsList().stream()
                .flatMap(segment -> segment.getFieldsList().stream())
                .filter(field -> field.getName().matches(names))
                .map(RingField::getValue)
                .toList();
    }

    private static String hex(int value) {
        return "0x" + Integer.toHexString(value);
    }

    private static String hex(long value) {
        return "0x" + Long.toHexString(value);
    }
}
