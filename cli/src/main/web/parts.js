// The pieces that several views are made of.

import { html } from "./dom.js";

/**
 * @param {string[]} headings one that starts with # is for a column of numbers
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const align = headings.map((heading) => (heading.startsWith("#") ? "number" : null));
  return html("div", { class: "scroll" },
    html("table", {},
      html("thead", {}, html("tr", {}, headings.map((heading, column) =>
        html("th", { class: align[column], scope: "col" }, heading.replace(/^#/, ""))))),
      html("tbody", {}, rows.map((row) =>
        html("tr", {}, row.map((cell, column) => html("td", { class: align[column] }, cell)))))));
}

/** @param {[string, Child][]} pairs those with no value are left out */
export function facts(pairs) {
  return html("dl", { class: "facts" }, pairs
    .filter(([, value]) => value !== null && value !== false && value !== undefined)
    .map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

/**
 * @param {Child} text
 * @param {string} tone good, bad, warn or plain
 */
export function badge(text, tone) {
  return html("span", { class: `badge ${tone}` }, text);
}

/** @param {Child[]} text */
export function quiet(...text) {
  return html("p", { class: "quiet" }, text);
}

/** @param {string} line */
export function command(line) {
  return html("code", { class: "command" }, line);
}

/**
 * The head of what is open beside the topology.
 * @param {Child} title
 * @param {Child[]} extras
 */
export function detailHeading(title, ...extras) {
  return html("div", { class: "heading" },
    html("h2", { id: "detail-title" }, title), extras,
    html("a", { class: "button close", href: "#/", title: "Esc" }, "Close"));
}
