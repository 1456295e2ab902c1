// A link with its counters, and a switch with its links.

import { html } from "./dom.js";
import { addButton, faultsHere } from "./faults.js";
import { duration, number, rate, size } from "./format.js";
import { labelOf } from "./layout.js";
import { badge, detailHeading, facts, quiet, table } from "./parts.js";
import { hrefOf, stationLink } from "./routes.js";
import { report } from "./source.js";
import { trafficOf } from "./topology.js";

/**
 * @param {Scene} scene
 * @param {LinkState} link
 */
export function linkDetail(scene, link) {
  const names = [...new Set(link.ways.flatMap((way) => Object.keys(way.counters)))];
  return [
    detailHeading(`Link ${link.name}`, badge(link.up ? "up" : "down", link.up ? "good" : "bad")),
    facts([
      ["Ends", [stationLink(scene, link.a), " and ", stationLink(scene, link.b)]],
      ["Rate", link.bits_per_second === null ? "no limit" : rate(link.bits_per_second)],
      ["Latency", link.latency_ns === 0 ? "none" : duration(link.latency_ns)],
      ["MTU", link.mtu],
      ["Buffer", link.buffer_bytes !== null && size(link.buffer_bytes)],
    ]),
    !report && link.up && addButton(scene, "Cut this link", `link-down --link ${link.name}`),
    faultsHere(scene, link.faults),
    html("section", { "data-key": "counters" },
      html("h3", {}, "Counters"),
      table(["Counter", ...link.ways.map((way) => `#From ${way.from}`)], [
        ...(report ? [] : [["load", ...link.ways.map((way) => rate(way.bitsPerSecond ?? 0))]]),
        ...names.map((name) => [name, ...link.ways.map((way) => number(way.counters[name] ?? 0))]),
      ])),
  ];
}

/**
 * @param {Scene} scene
 * @param {Station} station
 */
export function switchDetail(scene, station) {
  return [
    detailHeading(`Switch ${labelOf(station)}`),
    station.description && quiet(`${station.name}, ${station.description}`),
    faultsHere(scene, scene.faultsAt.get(station.name) ?? []),
    linksTable(scene, station.name),
  ];
}

/**
 * @param {Scene} scene
 * @param {string} name that of a node or a switch
 */
export function linksTable(scene, name) {
  const links = [...scene.links.values()].filter((link) => link.a === name || link.b === name);
  return table(["Link", "To", "#Traffic", "#Drops", "#Paused"], links.map((link) => {
    const other = link.a === name ? link.b : link.a;
    const member = scene.members.get(other);
    return [
      html("a", { href: hrefOf("link", link.name), class: !link.up && "bad", "aria-label": `Link ${link.name}, ${link.up ? "up" : "down"}` }, link.up ? "up" : "down"),
      [stationLink(scene, other), member && html("span", { class: "quiet" }, ` ${member.device} ${member.state}`)],
      trafficOf(link),
      number(link.drops),
      link.pausedUs > 0 ? duration(1000 * link.pausedUs) : "–",
    ];
  }));
}
