// A node's programs, QPs, regions and counters, and a QP's rings.

import { html } from "./dom.js";
import { faultsHere } from "./faults.js";
import { count, number, owner } from "./format.js";
import { linksTable } from "./link.js";
import { badge, detailHeading, facts, quiet, table } from "./parts.js";
import { hrefOf } from "./routes.js";

/**
 * @param {Scene} scene
 * @param {Host} host
 * @param {Child} contents what its agent has said
 */
export function nodeDetail(scene, host, contents) {
  const member = scene.members.get(host.name);
  return [
    detailHeading(`Node ${host.name}`, member && badge(member.state, member.state === "ACTIVE" ? "good" : "bad")),
    host.description && quiet(host.description),
    member && facts([
      ["Device", member.device || null],
      ["Link layer", member.link_layer],
      ["IP", member.ip],
      ["GID", member.gid],
      ["LID", member.lid || null],
      ["VLAN", member.vlan || null],
    ]),
    linksTable(scene, host.name),
    faultsHere(scene, scene.faultsAt.get(host.name) ?? []),
    contents,
  ];
}

/**
 * @param {string} node
 * @param {NodeView} view
 */
export function nodeContents(node, view) {
  const living = new Set(view.qps.map((qp) => qp.qp_num));
  const ended = view.qps.length === view.qp_count ? view.recent_qps.filter((qp) => !living.has(qp)) : [];
  const counters = view.counters.flatMap((group) => Object.entries(group.values)).filter(([, value]) => value > 0);

  /**
   * @param {unknown[]} shown
   * @param {number} all
   * @param {string} verb
   */
  const more = (shown, all, verb) =>
    shown.length < all && quiet(`These are ${number(shown.length)} of ${number(all)}. `, html("code", {}, `verbsim ${verb} ${node}`), " lists all.");

  return [
    part("Programs", view.programs.length === 0
      ? quiet("No program has a QP or a region here.")
      : table(["Program", "#QPs", "#Regions"], view.programs.map((program) => [owner(program), number(program.qps), number(program.regions)]))),
    part("QPs",
      view.qps.length === 0 ? quiet("None is open.") : qpTable(node, view.qps),
      more(view.qps, view.qp_count, "qps"),
      ended.length > 0 && quiet("Ended, with frames on record: ", ended.map((qp, index) => [index > 0 && ", ", html("a", { href: hrefOf("qp", node, qp) }, `QP ${qp}`)]))),
    part("Regions",
      view.regions.length === 0
        ? quiet("None is registered.")
        : table(["#MR", "lkey", "rkey", "Address", "#Length", "Access", "PID"], view.regions.map((region) =>
          [region.mr, region.lkey, region.rkey, region.address, number(region.length), region.access.join(", ") || "–", region.pid ?? "SDK"])),
      more(view.regions, view.region_count, "regions")),
    part("Counters", counters.length === 0
      ? quiet("All are zero.")
      : html("dl", { class: "counters" }, counters.map(([name, value]) => html("div", {}, html("dt", {}, /^port_(xmit|rcv)_data$/.test(name) ? `${name}, in 4-byte words` : name), html("dd", {}, number(value)))))),
  ];
}

/**
 * @param {string} title
 * @param {Child[]} contents
 */
function part(title, ...contents) {
  return html("section", { "data-key": title }, html("h3", {}, title), contents);
}

/**
 * @param {string} node
 * @param {Qp[]} qps
 */
function qpTable(node, qps) {
  return table(["QP", "Type", "State", "Peer", "#SQ PSN", "#RQ PSN", "#SQ", "#RQ", "PID"], qps.map((qp) => [
    html("a", { href: hrefOf("qp", node, qp.qp_num) }, `QP ${qp.qp_num}`),
    qp.type,
    html("span", { class: ["ERR", "SQE"].includes(qp.state) && "bad" }, qp.state),
    peerOf(qp),
    qp.sq_psn ?? "–",
    qp.rq_psn ?? "–",
    `${qp.sq_outstanding}/${qp.sq_size}`,
    `${qp.rq_outstanding}/${qp.rq_size}`,
    qp.pid ?? "SDK",
  ]));
}

/** @param {Qp} qp */
function peerOf(qp) {
  const host = qp.peer_node ?? qp.peer_gid ?? `LID ${qp.peer_lid}`;
  if (qp.peer_tcp_port !== null) {
    return `${host} port ${qp.peer_tcp_port}`;
  }
  if (qp.peer_qp_num === null) {
    return "–";
  }
  return html(qp.peer_node ? "a" : "span", { href: qp.peer_node && hrefOf("qp", qp.peer_node, qp.peer_qp_num) }, `${host} QP ${qp.peer_qp_num}`);
}

/**
 * @param {string} node
 * @param {Rings} view
 */
export function ringsView(node, view) {
  return [
    qpTable(node, [view.qp]),
    view.rings.map((ring) => {
      const name = ring.kind + (ring.number === null ? "" : ` ${ring.number}`);
      return part(name,
        quiet(`${count(ring.slots, "slot")} of ${ring.stride} bytes, producer ${ring.producer}`, ring.consumer !== null && `, consumer ${ring.consumer}`, ".",
          ring.entries.length === 0 && " No entries."),
        ring.notes.map((note) => quiet(note)),
        ring.entries.map(entryView));
    }),
  ];
}

/** @param {RingEntry} entry */
function entryView(entry) {
  return html("details", { class: "entry", "data-key": `${entry.index} ${entry.slot}` },
    html("summary", {},
      entry.index !== null && `#${entry.index} `, `slot ${entry.slot} `, html("b", {}, entry.summary), entry.wr_id !== null && ` wr_id ${entry.wr_id}`, " ",
      entry.outstanding && badge("outstanding", "warn")),
    entry.note && quiet(entry.note),
    entry.segments.map((segment) => html("div", { class: "segment" },
      html("code", {}, segment.hex.replace(/.{8}/g, "$& ")),
      html("span", {}, html("b", {}, segment.name), Object.entries(segment.fields).map(([name, value]) => ` ${name}=${value}`).join("")))));
}
