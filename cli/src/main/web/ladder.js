// The ladder diagram of one connection: time runs down, between the lines of its two ends.

import { classes, html } from "./dom.js";
import { count, duration, number } from "./format.js";
import { quiet } from "./parts.js";
import { hrefOf } from "./routes.js";

/** How many steps are shown at first, around the failure. */
const SHOWN = { before: 14, leadIn: 4, after: 8, lookBack: 40 };

/** Of a long stretch of packets that were sent again, so many are shown at each end. */
const FOLD = { head: 2, tail: 1, least: 6 };

/**
 * Whether the step belongs to a round of retries, as a packet that is sent again or as its lost answer.
 * @param {Step} step
 */
function isRetry(step) {
  return step.again || step.loss !== null;
}

/**
 * Puts one line in place of the middle of each long stretch of retransmissions.
 * @param {Step[]} steps
 */
function fold(steps) {
  /** @type {Step[][]} */
  const stretches = [];
  steps.forEach((step) => {
    const stretch = stretches.at(-1);
    if (stretch?.[0].again && isRetry(step)) {
      stretch.push(step);
    } else {
      stretches.push([step]);
    }
  });
  return stretches.flatMap((stretch) => {
    if (stretch.filter((step) => step.again).length < FOLD.least) {
      return stretch;
    }
    const middle = stretch.slice(FOLD.head, -FOLD.tail);
    /** @type {Step} */
    const line = { ...middle[0], kind: "fold", count: d3.sum(middle, (step) => step.count), detail: foldedAs(middle) };
    return [...stretch.slice(0, FOLD.head), line, ...stretch.slice(-FOLD.tail)];
  });
}

/** @param {Step[]} steps */
function foldedAs(steps) {
  if (!steps.some((step) => step.loss)) {
    return "sent again";
  }
  return steps.every((step) => step.again && step.loss) ? "sent again, and dropped" : "sent again or dropped";
}

/**
 * The steps to start with. They reach back to the first trouble that is near the failure, and to the post before it.
 * @param {Step[]} steps
 */
function nearFailure(steps) {
  const marked = steps.findIndex((step) => step.focus);
  const focus = marked < 0 ? steps.length - 1 : marked;
  const trouble = steps.findIndex((step, index) => index >= focus - SHOWN.lookBack && (step.bad || step.loss !== null));
  const start = trouble >= 0 && trouble < focus ? trouble - SHOWN.leadIn : focus - SHOWN.before;
  const post = steps.map((step, index) => index < trouble && step.kind === "post" && !step.far).lastIndexOf(true);
  const first = post >= 0 && post >= start - SHOWN.lookBack ? Math.min(start, post) : start;
  return steps.slice(Math.max(0, first), focus + SHOWN.after + 1);
}

/**
 * @param {Ladder} ladder
 * @param {boolean} whole whether to show every step
 * @param {() => void} toggle shows them all, or again the few
 */
export function ladderView(ladder, whole, toggle) {
  const { steps, near, far } = ladder;
  const few = nearFailure(fold(steps));
  const shown = whole ? steps : few;
  const origin = steps.some((step) => step.focus) ? "the marked step" : "the last step";
  return [
    steps.length > 0 && html("div", { class: "ladder", "data-key": "ladder" },
      html("div", { class: "ends" }, endView(near), endView(far)),
      html("ol", { "aria-label": `What ${nameOf(near)} and ${nameOf(far)} did, in order` },
        shown.map((step, index) => stepView(step, ladder, shown.findIndex((other) => other.loss === step.loss) === index)))),
    steps.length > 0 && html("p", { class: "quiet", "data-key": "more" },
      few.length < steps.length && html("button", { onclick: toggle }, whole ? "Show fewer steps" : `Show all ${count(steps.length, "step")}`),
      ` Times count from ${origin}.`),
    ladder.notes.length > 0 && quiet(ladder.notes.join(" ")),
  ];
}

/** @param {LadderEnd} end */
function nameOf(end) {
  return (end.node ?? "no known node") + (end.qp_num === null ? "" : ` QP ${end.qp_num}`);
}

/** @param {LadderEnd} end */
function endView(end) {
  const href = end.node && (end.qp_num === null || end.qp_num === 1 ? hrefOf("node", end.node) : hrefOf("qp", end.node, end.qp_num));
  return html("div", {}, html(href ? "a" : "span", { href }, nameOf(end)), end.owner && html("small", {}, end.owner));
}

/** @param {number} ns */
function offsetOf(ns) {
  return ns === 0 ? "0" : (ns < 0 ? "−" : "+") + duration(Math.abs(ns));
}

/**
 * @param {Step} step
 * @param {Ladder} ladder
 * @param {boolean} firstOfItsLoss a reason is spelt out once
 */
function stepView(step, ladder, firstOfItsLoss) {
  if (step.kind === "fold") {
    return html("li", { class: "fold" }, html("span", { class: "time" }, "⋮"),
      html("div", { class: "lane" }, `${count(step.count, "more packet")} ${step.detail}`));
  }
  const times = step.count > 1 && ` × ${number(step.count)}`;
  const body = step.kind === "packet"
    ? [
      html("span", { class: "label" }, html("b", {}, step.name, times), " ", step.detail, step.again && [" ", html("em", {}, "sent again")]),
      html("span", { class: "arrow" }, step.loss && html("span", { class: "cross" }, "✕ ", html("span", {}, "dropped"))),
      step.loss && firstOfItsLoss && html("span", { class: "reason" }, step.loss),
    ]
    : html("span", { class: "chip" },
      step.kind !== "incident" && `${step.kind} `, html("b", {}, step.name, times), step.kind === "incident" ? ": " : " ", step.detail);
  return html("li", { class: classes(step.kind, step.far ? "far" : "near", step.bad && "bad", step.loss && "lost", step.again && "again", step.focus && "focus") },
    html("span", { class: "time" }, offsetOf(step.offset_ns)),
    html("span", { class: "unseen" }, step.kind === "packet" ? " from " : " at ", nameOf(step.far ? ladder.far : ladder.near), ": "),
    html("div", { class: "lane" }, body));
}
