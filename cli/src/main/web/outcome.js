// The head of the report of a run or a hunt.

import { html } from "./dom.js";
import { count, size } from "./format.js";
import { command, quiet, table } from "./parts.js";
import { hrefOf } from "./routes.js";

/**
 * Those that are listed with the cluster's findings are left out.
 * @param {Verdict[]} verdicts
 * @param {Finding[]} listed
 */
export function verdictList(verdicts, listed) {
  // The two were written a moment apart, and so may differ in their times and counts.
  const gist = (/** @type {string} */ text) => text.replace(/[\d.]+ ([um]?s|tr(y|ies))\b/g, "");
  const own = verdicts.filter(({ sentence }) => !listed.some((finding) => gist(finding.text) === gist(sentence)));
  return own.length > 0 && html("ul", { class: "sentences" }, own.map(({ code, sentence }) => html("li", {}, html("b", {}, code), " ", sentence)));
}

/**
 * @param {RunResult} result
 * @param {Finding[]} listed
 */
export function runOutcome(result, listed) {
  return [
    html("h2", {}, result.ok ? "The run passed" : "The run failed"),
    quiet(`${count(result.frames, "frame")} and ${size(result.bytes)} crossed the fabric, with --seed ${result.seed}.`),
    table(["Node", "Command", "Ending"], result.programs.map(({ node, status, stopped, ...program }) => [
      html("a", { href: hrefOf("node", node) }, node),
      html("code", {}, program.command),
      stopped ? "stopped by verbsim" : status === null ? "never started" : html("span", { class: status !== 0 && "bad" }, `status ${status}`),
    ])),
    verdictList([...result.findings, ...result.notes], listed),
  ];
}

/**
 * @param {HuntResult} result
 * @param {Finding[]} listed
 */
export function huntOutcome(result, listed) {
  return [
    html("h2", {}, result.found ? `The hunt found a failure in run ${result.runs}, with --seed ${result.seed}` : `The hunt found nothing in ${count(result.runs, "run")}`),
    result.timing.length > 0 && html("p", {}, `It fails when ${result.timing.join(", and when ")}.`),
    verdictList([...result.findings, ...result.notes], listed),
    result.reproduce !== null && [html("h3", {}, "To see it again"), command(result.reproduce)],
    quiet(result.found && "The findings and ladders below are those of one more run with that timing. ", "Counters add up over all runs."),
  ];
}
