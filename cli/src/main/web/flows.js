// The head of the report of flows: its figures and plots.

import { html } from "./dom.js";
import { count, duration, number, rate, size } from "./format.js";
import { verdictList } from "./outcome.js";
import { facts, quiet, table } from "./parts.js";

const HEIGHT = 200;

/**
 * @typedef {object} Plot
 * @property {string} title
 * @property {string} xName
 * @property {number[]} xs in nanoseconds
 * @property {Line[]} lines
 * @property {(value: number) => string} format
 * @property {string} ifEmpty
 * @property {boolean} [cumulative] it rises in steps to 100
 */

/** @param {FlowsPage} page */
export function flowsOutcome({ result, plots, flow_count: flowCount, fct_ns: times }) {
  const overTime = { xName: "Time", xs: plots.times_ns };
  const gigabits = (/** @type {number} */ value) => (value === 0 ? "0" : rate(value * 1e9));
  const percent = (/** @type {number} */ value) => `${Number(value.toFixed(1))}%`;
  const shares = new Map(times.map((time, index) => [time, (100 * result.finished * (index + 1)) / (flowCount * times.length)]));
  const causes = d3.rollup(result.flows.flatMap((flow) => flow.cause ?? []).concat(result.findings), ([first]) => first, (cause) => cause.sentence);
  const spread = (/** @type {Spread} */ of) => [of.min, of.mean, of.p50, of.p95, of.p99, of.max];
  return [
    html("h2", {}, `${number(result.finished)} of ${count(flowCount, "flow")} finished`),
    facts([
      ["Longest queue", size(result.peak_queue_bytes)],
      ["Pauses", number(result.pauses)],
      ["ECN marks", number(result.ecn_marks)],
      ["CNPs", number(result.cnps)],
      ["Drops", number(result.drops)],
      ["Data packets", number(result.data_packets)],
      ["Sent again", number(result.retransmitted_packets)],
      ["Seed", result.seed],
    ]),
    causes.size > 0 && html("details", { open: result.finished < flowCount },
      html("summary", {}, `${count(causes.size, "finding")}: ${[...new Set([...causes.values()].map((cause) => cause.code))].join(", ")}`),
      verdictList([...causes.values()], [])),
    html("div", { class: "plots" },
      figure({ ...overTime, title: "Queue length, of the longest queues", lines: plots.queue_bytes, format: size, ifEmpty: "No frame waited in a queue." }),
      figure({ ...overTime, title: "Share of time paused, of the most paused links", lines: plots.paused_percent, format: percent, ifEmpty: "No link was paused." }),
      figure({ ...overTime, title: "Rate of the busiest links", lines: plots.link_gbps, format: gigabits, ifEmpty: "No link carried a frame." }),
      figure({ ...overTime, title: "Goodput of flows, from the slowest to the fastest", lines: plots.flow_gbps, format: gigabits, ifEmpty: "No flow started." }),
      figure({
        title: "Distribution of completion times",
        xName: "Completion time",
        xs: [0, ...shares.keys()],
        lines: times.length === 0 ? [] : [{ name: "Flows finished within it", values: [0, ...shares.values()] }],
        format: percent,
        ifEmpty: "No flow finished.",
        cumulative: true,
      }),
      result.fct_ns && result.slowdown && html("figure", {},
        html("figcaption", {}, "Completion times in figures"),
        table(["", "#Completion time", "#Slowdown"], d3.zip(spread(result.fct_ns), spread(result.slowdown)).map(([time, factor], row) =>
          [["min", "mean", "p50", "p95", "p99", "max"][row], duration(time), factor.toFixed(2)])))),
    html("details", {},
      html("summary", {}, result.flows.length < flowCount ? `The ${result.flows.length} slowest flows` : "The flows, slowest first"),
      table(["From", "To", "#Size", "#Start", "#Completion time", "#Slowdown"], result.flows.map((flow) => [
        flow.from,
        flow.to,
        size(flow.bytes),
        flow.start_ns === null ? "never" : duration(flow.start_ns),
        flow.fct_ns === null ? html("span", { class: "bad" }, flow.cause?.code ?? "never") : duration(flow.fct_ns),
        flow.fct_ns === null ? "–" : Math.max(1, flow.fct_ns / flow.standalone_ns).toFixed(2),
      ]))),
  ];
}

/** @param {Plot} plot */
function figure(plot) {
  const frame = html("div", { class: "plot" });
  if (plot.lines.length === 0 || plot.xs.length === 0) {
    frame.append(quiet(plot.lines.length === 0 ? plot.ifEmpty : "The flows ended before the first sample; give a shorter --interval."));
  } else {
    const chart = new uPlot(optionsOf(plot), [plot.xs, ...plot.lines.map((line) => line.values)], frame);
    new ResizeObserver(() => requestAnimationFrame(() => chart.setSize({ width: frame.clientWidth, height: HEIGHT }))).observe(frame);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.redraw(false, true));
  }
  return html("figure", {}, html("figcaption", {}, plot.title), frame);
}

/** @param {string} name that of a colour in page.css */
function colour(name) {
  return () => getComputedStyle(document.documentElement).getPropertyValue(name);
}

/**
 * @param {Plot} plot
 * @returns {import("uplot").Options}
 */
function optionsOf({ xName, lines, format, cumulative }) {
  const rule = { stroke: colour("--rule"), width: 1 };
  const axis = { stroke: colour("--quiet"), grid: rule, ticks: rule };
  return {
    width: 300,
    height: HEIGHT,
    padding: [10, 24, 0, 0],
    cursor: cumulative ? {} : { sync: { key: "time" }, focus: { prox: 12 } },
    focus: { alpha: 0.2 },
    scales: { x: { time: false }, y: { range: (_, _least, most) => [0, cumulative ? 100 : most * 1.05 || 1] } },
    axes: [
      { ...axis, size: 30, space: 70, values: (_, ticks) => ticks.map((tick) => (tick === 0 ? "0" : duration(tick))) },
      { ...axis, size: 72, values: (_, ticks) => ticks.map(format) },
    ],
    series: [
      { label: xName, value: (_, value) => (value === null ? "" : duration(value)) },
      ...lines.map((line, index) => /** @type {import("uplot").Series} */ ({
        label: line.name,
        stroke: d3.schemeTableau10[index],
        width: 1.5,
        points: { show: line.values.filter((value) => value !== null).length < 3 },
        paths: cumulative ? uPlot.paths.stepped?.({ align: 1 }) : undefined,
        value: (_, value) => (value === null ? "" : format(value)),
      })),
    ],
  };
}
