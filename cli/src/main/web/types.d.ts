// The data that the page gets. Most of it is what the commands print with --json.

type Child = Node | string | number | null | undefined | false | Child[];

interface Station { name: string; description: string | null }
interface Host extends Station { device: string | null }
interface Link {
  name: string; a: string; b: string; up: boolean;
  bits_per_second: number | null; latency_ns: number; mtu: number; buffer_bytes: number | null;
}
interface Topology { switches: Station[]; hosts: Host[]; links: Link[] }
interface Member { name: string; device: string; state: string; link_layer: string; ip: string; gid: string; lid: number; vlan: number }
interface CounterGroup { scope: string; name: string; from: string | null; to: string | null; values: Record<string, number> }
interface Fault { name: string; action: string; description: string; matches: number; hits: number; held: number }
interface FaultPlace { fault: string; link: string | null; stations: string[] }
interface Incident { time: string; node: string | null; kind: string; code: string; sentence: string; qp_num: number | null }
interface Subject { node: string; qp?: number | null; time?: string | null; code?: string | null }
interface Finding {
  id: string; kind: string; code: string; node: string | null; time: string; text: string;
  incidents: Incident[]; subject: Subject | null;
}
interface Overview {
  topology: Topology; nodes: Member[]; links: CounterGroup[]; faults: Fault[]; fault_places: FaultPlace[];
  findings: Finding[]; fabric_port?: number; sampled_ms?: number;
}

interface Owned { program: string | null; pid: number | null }
interface Qp extends Owned {
  qp_num: number; type: string; state: string; peer_node: string | null; peer_gid: string | null; peer_lid: number | null;
  peer_qp_num: number | null; peer_tcp_port: number | null; sq_psn: number | null; rq_psn: number | null;
  sq_outstanding: number; sq_size: number; rq_outstanding: number; rq_size: number;
}
interface Region extends Owned { mr: number; pd: number; lkey: string; rkey: string; address: string; length: number; access: string[] }
interface NodeView {
  programs: (Owned & { qps: number; regions: number })[]; qps: Qp[]; qp_count: number;
  regions: Region[]; region_count: number; counters: CounterGroup[]; recent_qps: number[];
}
interface RingEntry {
  index: number | null; slot: number; summary: string; outstanding: boolean; wr_id: string | null; note: string | null;
  segments: { name: string; hex: string; fields: Record<string, string> }[];
}
interface Ring {
  kind: string; number: number | null; slots: number; stride: number; producer: number; consumer: number | null;
  notes: string[]; entries: RingEntry[];
}
interface Rings { qp: Qp; rings: Ring[] }

interface LadderEnd { node: string | null; qp_num: number | null; owner: string | null }
interface Step {
  offset_ns: number; kind: "post" | "packet" | "incident" | "completion" | "fold"; far: boolean; name: string; detail: string;
  count: number; bad: boolean; again: boolean; loss: string | null; focus: boolean;
}
interface Ladder { near: LadderEnd; far: LadderEnd; steps: Step[]; notes: string[] }

/** The answer to each request for data. */
interface Answers { overview: Overview; node: NodeView; rings: Rings; ladder: Ladder }

interface Verdict { code: string; sentence: string }
interface RunResult {
  ok: boolean; seed: number; frames: number; bytes: number; findings: Verdict[]; notes: Verdict[];
  programs: { node: string; command: string; status: number | null; stopped: boolean }[];
}
interface HuntResult { runs: number; found: boolean; seed: number | null; findings: Verdict[]; notes: Verdict[]; timing: string[]; reproduce: string | null }
interface Spread { min: number; mean: number; p50: number; p95: number; p99: number; max: number }
interface Line { name: string; values: (number | null)[] }
interface FlowsPage {
  flow_count: number; fct_ns: number[];
  plots: { times_ns: number[]; queue_bytes: Line[]; paused_percent: Line[]; link_gbps: Line[]; flow_gbps: Line[] };
  result: {
    finished: number; seed: number; fct_ns: Spread | null; slowdown: Spread | null; peak_queue_bytes: number;
    pauses: number; ecn_marks: number; cnps: number; drops: number; data_packets: number; retransmitted_packets: number;
    findings: Verdict[];
    flows: { from: string; to: string; bytes: number; start_ns: number | null; fct_ns: number | null; standalone_ns: number; cause: Verdict | null }[];
  };
}
type ReportData = { answers: Record<string, object> } & (
  | { command: "run"; outcome: RunResult }
  | { command: "hunt"; outcome: HuntResult }
  | { command: "flows"; outcome: FlowsPage });

/** What is open beside the topology. */
interface Route { view: string; name: string; qp: number | null }

/** One direction of a link. The rate is null in a report, and until there are two samples. */
interface Way { from: string; to: string; counters: Record<string, number>; bytes: number; bitsPerSecond: number | null }

/** A link with its counters and faults. Live, dropping and paused are about the last few seconds. */
interface LinkState extends Link {
  ways: Way[]; bytes: number; bitsPerSecond: number | null; load: number;
  drops: number; dropping: boolean; pausedUs: number; paused: boolean; faults: string[];
}

/** An overview, joined and indexed for drawing. */
interface Scene {
  overview: Overview; links: Map<string, LinkState>; members: Map<string, Member>;
  faultsAt: Map<string, string[]>; failing: Set<string>;
}

interface Box { name: string; x: number; y: number; width: number; height: number }
interface Layout {
  detailed: boolean; width: number; height: number; switches: Map<string, Box>; hosts: Map<string, Box>;
  /** The link that each host uses. */
  uplinks: Map<string, Link>;
}
