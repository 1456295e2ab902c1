"""node-a adds 2 to a counter on node-b, with nothing but gRPC and the code generated from proto/."""

import os
import sys
from contextlib import contextmanager

import grpc
from google.protobuf.duration_pb2 import Duration
from verbsim.v1 import completion_pb2 as completion
from verbsim.v1 import connection_pb2 as cm
from verbsim.v1 import context_pb2 as context
from verbsim.v1 import device_pb2 as device
from verbsim.v1 import fabric_pb2 as fabric
from verbsim.v1 import fabric_pb2_grpc, verbs_pb2_grpc
from verbsim.v1 import memory_pb2 as memory
from verbsim.v1 import queue_pair_pb2 as queue_pair
from verbsim.v1 import work_pb2 as work

PATIENCE = Duration(seconds=30)


class End:
    """Eight registered bytes and an RC QP, in one context."""

    def __init__(self, verbs, ref):
        self.verbs = verbs
        self.ref = ref
        pd = verbs.AllocPd(memory.AllocPdRequest(context=ref)).pd
        self.addr = verbs.AllocBuffer(memory.AllocBufferRequest(context=ref, length=8)).addr
        access = work.ACCESS_FLAG_LOCAL_WRITE | work.ACCESS_FLAG_REMOTE_ATOMIC
        self.mr = verbs.RegMr(memory.RegMrRequest(context=ref, pd=pd, addr=self.addr, length=8, access=access))
        self.cq = verbs.CreateCq(completion.CreateCqRequest(context=ref, cqe=1)).cq
        cap = queue_pair.QpCap(max_send_wr=1, max_recv_wr=1, max_send_sge=1, max_recv_sge=1)
        self.qp = verbs.CreateQp(
            queue_pair.CreateQpRequest(
                context=ref, pd=pd, qp_type=device.QP_TYPE_RC, send_cq=self.cq, recv_cq=self.cq, cap=cap
            )
        ).qp_num

    def read(self):
        reply = self.verbs.ReadBuffer(memory.ReadBufferRequest(context=self.ref, addr=self.addr, length=8))
        return int.from_bytes(reply.data, "little")

    def write(self, value):
        data = value.to_bytes(8, "little")
        self.verbs.WriteBuffer(memory.WriteBufferRequest(context=self.ref, addr=self.addr, data=data))

    def expect(self, event_type):
        """Returns the next event of the connection manager, which must be of that type."""
        events = self.verbs.PollCmEvents(cm.PollCmEventsRequest(context=self.ref, timeout=PATIENCE)).events
        if not events or events[0].type != event_type:
            sys.exit(f"Expected {cm.CmEventType.Name(event_type)}, but got {list(events)}.")
        return events[0]

    def fetch_add(self, addr, rkey, add):
        """Returns the completion."""
        request = work.SendWr(
            opcode=work.WR_OPCODE_ATOMIC_FETCH_AND_ADD,
            send_flags=work.WR_FLAG_SIGNALED,
            sg_list=[work.ScatterGather(addr=self.addr, length=8, lkey=self.mr.lkey)],
            remote_addr=addr,
            rkey=rkey,
            compare_add=add,
        )
        self.verbs.PostSend(queue_pair.PostSendRequest(context=self.ref, qp_num=self.qp, wrs=[request]))
        return self.verbs.PollCq(completion.PollCqRequest(context=self.ref, cq=self.cq, timeout=PATIENCE)).completions[0]


@contextmanager
def opened(verbs, node):
    ref = verbs.OpenContext(context.OpenContextRequest(node=node)).context
    try:
        yield End(verbs, ref)
    finally:
        verbs.CloseContext(context.CloseContextRequest(context=ref))


def connect(verbs, client, server, server_node):
    port = verbs.CmListen(cm.CmListenRequest(context=server.ref)).port
    verbs.CmConnect(cm.CmConnectRequest(context=client.ref, qp_num=client.qp, host=server_node, port=port))
    request = server.expect(cm.CM_EVENT_TYPE_CONNECT_REQUEST)
    verbs.CmAccept(cm.CmAcceptRequest(context=server.ref, cm_id=request.cm_id, qp_num=server.qp))
    client.expect(cm.CM_EVENT_TYPE_ESTABLISHED)


def main(channel):
    verbs = verbs_pb2_grpc.VerbsStub(channel)
    with opened(verbs, "node-a") as a, opened(verbs, "node-b") as b:
        connect(verbs, a, b, "node-b")
        b.write(40)

        done = a.fetch_add(b.addr, b.mr.rkey, 2)
        print(f"{work.WcStatus.Name(done.status)}: node-a fetched {a.read()}, and node-b holds {b.read()}")

        failed = a.fetch_add(b.addr + 8, b.mr.rkey, 2)
        why = fabric_pb2_grpc.FabricStub(channel).Explain(fabric.ExplainRequest(node="node-a", completion=failed))
        print(f"Past the end of the region: {why.text}")


if __name__ == "__main__":
    try:
        with grpc.insecure_channel(os.environ.get("VERBSIM_FABRIC") or "127.0.0.1:7470") as fabric_channel:
            main(fabric_channel)
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
