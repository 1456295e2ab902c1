package io.verbsim.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;

/**
 * The exchange of NVMe-oF, iSER and NFS over RDMA. The initiator fast-registers the pages of one request and sends
 * their key. The target moves the data with an RDMA read or write, and takes the key away with its response.
 */
public final class Storage {
    private static final int PAGE = Buffer.PAGE_SIZE;
    private static final int BLOCK = 2 * PAGE;
    private static final int COMMAND_BYTES = 20;
    private static final int WRITE = 1;
    private static final int READ = 2;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private Storage() {}

    public static void main(String[] args) {
        try (Cluster cluster = Cluster.connect(System.getenv().getOrDefault("VERBSIM_FABRIC", "127.0.0.1:7470"))) {
            Initiator initiator = new Initiator(cluster.open("node-a"));
            Target target = new Target(cluster.open("node-b"));
            QueuePair.connect(initiator.qp, target.qp);

            initiator.cache.write(5 * PAGE, "first page".getBytes(UTF_8));
            initiator.cache.write(2 * PAGE, "second page".getBytes(UTF_8));
            initiator.request(WRITE, 3, List.of(5, 2));
            target.serve();
            initiator.awaitResponse();

            initiator.request(READ, 3, List.of(0, 7));
            target.serve();
            initiator.awaitResponse();
            System.out.println(
                    "initiator: page 0 holds '" + initiator.text(0) + "', page 7 holds '" + initiator.text(7) + "'");
        }
    }

    private static final class Initiator {
        final QueuePair qp;
        final Buffer cache;
        final FastRegion region;

        Initiator(Context context) {
            qp = context.allocPd().createQp(QueuePair.Type.RC);
            cache = context.allocate(8 * PAGE);
            region = qp.pd().allocFastRegion(BLOCK / PAGE);
        }

        /** Each use of the region has a new key, which allows only what this request needs. */
        void request(int operation, int block, List<Integer> pages) {
            FastMapping.Builder list = region.mapping();
            pages.forEach(page -> list.page(cache, (long) page * PAGE));
            FastMapping data = operation == WRITE
                    ? list.access(Access.REMOTE_READ).build()
                    : list.access(Access.LOCAL_WRITE, Access.REMOTE_WRITE).build();
            byte[] command = ByteBuffer.allocate(COMMAND_BYTES)
                    .putInt(operation)
                    .putInt(block)
                    .putLong(data.address())
                    .putInt(data.rkey())
                    .array();
            qp.post(ReceiveRequest.into());
            qp.execute(SendRequest.fastRegister(data).unsignaled(), SendRequest.send(command));
        }

        void awaitResponse() {
            System.out.printf(
                    "initiator: the response invalidated key 0x%x%n",
                    qp.receiveCq().await(TIMEOUT).orThrow().invalidatedKey().orElseThrow());
        }

        String text(long page) {
            return new String(cache.read(page * PAGE, PAGE), UTF_8).trim();
        }
    }

    private static final class Target {
        final QueuePair qp;
        final MemoryRegion disk;
        final MemoryRegion inbox;

        Target(Context context) {
            qp = context.allocPd().createQp(QueuePair.Type.RC);
            disk = qp.pd().allocRegion(16 * BLOCK, Access.LOCAL_WRITE);
            inbox = qp.pd().allocRegion(COMMAND_BYTES, Access.LOCAL_WRITE);
            qp.init();
            qp.post(ReceiveRequest.into(inbox.sge()));
        }

        void serve() {
            qp.receiveCq().await(TIMEOUT).orThrow();
            ByteBuffer command = ByteBuffer.wrap(inbox.buffer().read());
            qp.post(ReceiveRequest.into(inbox.sge()));
            boolean write = command.getInt() == WRITE;
            long number = command.getInt();
            RemoteAddress pages = new RemoteAddress(command.getLong(), command.getInt());

            Sge block = disk.sge(number * BLOCK, BLOCK);
            SendRequest transfer = write ? SendRequest.read(block, pages) : SendRequest.write(block, pages);
            // The fence keeps the response from invalidating the key while a read still needs it.
            qp.execute(
                    transfer.unsignaled(),
                    SendRequest.send().invalidate(pages.rkey()).fenced());

            System.out.printf(
                    "target: %s block %d by %s with key 0x%x%n",
                    write ? "stored" : "returned", number, transfer.operation(), pages.rkey());
        }
    }
}
