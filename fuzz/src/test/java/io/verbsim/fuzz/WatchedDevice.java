package io.verbsim.fuzz;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.common.reflect.Reflection;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.adapter.Adapter;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.memory.Heap;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.v1.WrOpcode;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

/** Stands between a node and its device. It learns where the work queues are, and checks each WQE that is decoded. */
final class WatchedDevice {
    /** Far more than the rings of one script can hold. */
    private static final int MAX_WQES = 20_000;

    final RingMemory rings = new RingMemory();

    /** The local keys that the decoded WQEs have named. */
    final Set<Integer> localKeys = new HashSet<>();

    private final Set<List<Long>> pagesAndShifts = new HashSet<>();
    private int decoded;

    Device watch(Device device) {
        Driver driver = Reflection.newProxy(Driver.class, (proxy, method, arguments) -> {
            if (method.getName().matches("createQp|createSrq")) {
                arguments[0] = watch((DriverContext) arguments[0]);
            }
            return forward(device.driver(), method, arguments);
        });
        Adapter adapter = Reflection.newProxy(Adapter.class, (proxy, method, arguments) -> {
            if (!method.getName().matches("createQp|createSrq")) {
                return forward(device.adapter(), method, arguments);
            }
            arguments[0] = rings;
            return watchAdapter(method.getReturnType(), forward(device.adapter(), method, arguments));
        });
        return new Device(adapter, driver);
    }

    /** Whether a fast-register, which may map any memory of its context, has asked for more than this 4 KiB page. */
    boolean mappedOtherThan(long page) {
        return !Set.of(List.of(page, 12L)).containsAll(pagesAndShifts);
    }

    private DriverContext watch(DriverContext context) {
        Heap heap = rings.watch(context.rings());
        return Reflection.newProxy(
                DriverContext.class,
                (proxy, method, arguments) ->
                        method.getName().equals("rings") ? heap : forward(context, method, arguments));
    }

    private Object watchAdapter(Class<?> side, Object adapter) {
        return Reflection.newProxy(side, (proxy, method, arguments) -> {
            Object result = forward(adapter, method, arguments);
            if (method.getName().startsWith("next") && (boolean) result) {
                assertTrue(++decoded < MAX_WQES, "the adapter finds WQEs without end");
                if (arguments[0] instanceof SendWqe send) {
                    check(send);
                } else {
                    check(((RecvWqe) arguments[0]).data);
                }
            }
            return result;
        });
    }

    private void check(SendWqe wqe) {
        if (wqe.defect != null) {
            assertFalse(wqe.defect.message().isBlank());
        } else if (wqe.opcode == WrOpcode.WR_OPCODE_FAST_REG_MR) {
            LongStream.of(wqe.mapping.pages)
                    .forEach(page -> pagesAndShifts.add(List.of(page, (long) wqe.mapping.pageShift)));
        } else {
            check(wqe.data);
        }
    }

    private void check(SgeList list) {
        for (int entry = 0; entry < list.count(); entry++) {
            assertTrue(list.length(entry) > 0, "a length is unsigned");
            if (list.isInline(entry)) {
                assertTrue(rings.holds(list.address(entry), list.length(entry)), "inline data lies in a work queue");
            } else {
                localKeys.add(list.lkey(entry));
            }
        }
    }

    private static Object forward(Object target, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
