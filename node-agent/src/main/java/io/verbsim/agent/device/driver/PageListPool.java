package io.verbsim.agent.device.driver;

import io.verbsim.agent.memory.Heap;
import java.util.ArrayDeque;

/**
 * The page lists of one send queue, in ring memory. Each outstanding fast-register has a list to itself, and a list is
 * allocated only when all others are in use.
 */
public final class PageListPool {
    private final Heap rings;
    private final int listBytes;
    private final WorkQueue requests;

    /** In the order of their last use, which is the order in which they come free. */
    private final ArrayDeque<PageList> lists = new ArrayDeque<>(1);

    public PageListPool(Heap rings, int listBytes, WorkQueue requests) {
        this.rings = rings;
        this.listBytes = listBytes;
        this.requests = requests;
    }

    /** The address of a list for the request that is about to be posted. */
    public long take() {
        PageList oldest = lists.peekFirst();
        PageList list = oldest == null || inUse(oldest) ? new PageList(rings.allocate(listBytes)) : lists.removeFirst();
        list.request = requests.posted();
        lists.addLast(list);
        return list.address;
    }

    public void freeAll() {
        lists.forEach(list -> rings.free(list.address));
        lists.clear();
    }

    private boolean inUse(PageList list) {
        return requests.isOutstanding(list.request);
    }

    private static final class PageList {
        final long address;
        int request;

        PageList(long address) {
            this.address = address;
        }
    }
}
