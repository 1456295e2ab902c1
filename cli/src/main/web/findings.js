// The failures, the stuck QPs and what the checker has found.

import { html } from "./dom.js";
import { clock } from "./format.js";
import { badge, detailHeading, quiet } from "./parts.js";
import { hrefOf } from "./routes.js";
import { report } from "./source.js";

/** A correct program waits in these ways too. */
const IDLE = ["WAITING_FOR_MESSAGE", "UNSIGNALED_SENDS", "DEVICE_NOT_OPENED"];

const SEVERITIES = ["bad", "warn", "plain"];

/** @type {Record<string, string>} */
const KINDS = {
  COMPLETION: "failed",
  REFUSAL: "refused",
  ASYNC_ERROR: "error",
  DROP: "dropped",
  CONNECTION: "connection",
  STALL: "stuck",
  CHECK_ERROR: "checker",
  CHECK_NOTE: "note",
};

/** @param {Finding} finding */
export function severityOf(finding) {
  if (finding.kind === "CHECK_NOTE" || IDLE.includes(finding.code)) {
    return "plain";
  }
  return finding.kind === "STALL" ? "warn" : "bad";
}

/** @param {Finding} finding */
function kindBadge(finding) {
  return badge(IDLE.includes(finding.code) ? "idle" : (KINDS[finding.kind] ?? finding.kind), severityOf(finding));
}

/**
 * The worst come first, and of those the latest.
 * @param {Finding[]} findings
 */
export function inOrder(findings) {
  return d3.sort(findings,
    (finding) => SEVERITIES.indexOf(severityOf(finding)),
    (finding) => (finding.kind === "STALL" ? 0 : -Date.parse(finding.time)));
}

/** @param {Finding} finding */
function placeOf({ node, subject }) {
  return (node ?? "fabric") + (node && typeof subject?.qp === "number" ? ` QP ${subject.qp}` : "");
}

/**
 * @param {Finding[]} findings
 * @param {Route} route
 */
export function findingsList(findings, route) {
  if (findings.length === 0) {
    return report
      ? quiet("No failure is on record, and nothing was stuck.")
      : quiet("No failure is on record, and nothing is stuck. To see one, run a program, open a link in the topology and cut it.");
  }
  return html("ul", { class: "findings" }, inOrder(findings).map((finding) =>
    html("li", { "data-key": finding.id },
      html("a", { href: hrefOf("finding", finding.id), "aria-current": route.name === finding.id && "true" },
        html("span", { class: "line" },
          kindBadge(finding), html("b", {}, finding.code), html("span", {}, placeOf(finding)),
          finding.kind !== "STALL" && html("time", { datetime: finding.time }, clock(finding.time))),
        html("span", { class: "text" }, finding.text)))));
}

/**
 * @param {Finding} finding
 * @param {boolean} current whether the fabric still lists it
 * @param {Child} ladder
 * @param {Child} refresh
 */
export function findingDetail(finding, current, ladder, refresh) {
  return [
    detailHeading(`${finding.code} on ${placeOf(finding)}`, kindBadge(finding), refresh),
    html("p", { class: "explanation" }, finding.text),
    !current && quiet(finding.kind === "STALL" ? "That wait has ended since." : "The fabric no longer lists this among its latest findings."),
    ladder,
    html("details", { "data-key": "incidents" },
      html("summary", {}, "The incidents that this rests on"),
      html("ul", { class: "sentences" }, finding.incidents.map((incident) =>
        html("li", {}, html("b", {}, incident.code), ` at ${clock(incident.time)} on ${incident.node ?? "the fabric"}: ${incident.sentence}`)))),
  ];
}
