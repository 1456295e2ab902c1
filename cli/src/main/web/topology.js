// Draws the hosts, switches and links.

import { classes, html, svg } from "./dom.js";
import { count, duration, number, rate, shorten, size } from "./format.js";
import { labelOf, layOut } from "./layout.js";
import { quiet } from "./parts.js";
import { hrefOf } from "./routes.js";
import { conditionOf } from "./scene.js";
import { report } from "./source.js";

const CHARACTER_WIDTH = 6.7;

/** The last stretch of a host's link is level, and carries its labels. */
const LEVEL_WIDTH = 100;

/** Links in a worse condition are drawn later, and so lie on top. */
const CONDITIONS = ["idle", "busy", "faulted", "paused", "dropping", "down"];

const curve = d3.linkHorizontal();

/**
 * @param {Scene} scene
 * @param {Route} route
 * @param {number} available the width in pixels
 */
export function topologyView(scene, route, available) {
  const { topology } = scene.overview;
  if (topology.hosts.length === 0) {
    return quiet("No node has joined this fabric yet. Start one with ", html("code", {}, "verbsim agent"), ".");
  }
  const layout = layOut(topology, available);
  return [
    svg("svg", {
      class: classes("topology", layout.detailed ? "detailed" : "compact"),
      viewBox: `0 0 ${layout.width} ${layout.height}`,
      role: "group",
      "aria-label": "The switches, with their hosts beside them",
    },
    svg("g", {}, trunks(scene, layout, route)),
    svg("g", {}, topology.switches.map((station) => switchBox(scene, layout, station, route))),
    svg("g", {}, topology.hosts.map((host) => (layout.detailed ? hostCard : hostSquare)(scene, layout, host, route)))),
    legend(layout.detailed),
  ];
}

/** @param {boolean} detailed */
function legend(detailed) {
  const names = { busy: "traffic", paused: "paused", dropping: "drops", faulted: "fault", down: "down" };
  return html("p", { class: "legend" },
    Object.entries(names).map(([condition, name]) => html("span", { class: condition }, html("i"), name)),
    html("span", { class: "failing" }, html("i"), "has a finding"),
    !detailed && html("span", {}, "Each square is a host. Open a switch to list them."));
}

/** @param {LinkState} link */
export function trafficOf(link) {
  if (report) {
    return link.bytes > 0 ? size(link.bytes) : "idle";
  }
  if (!link.bitsPerSecond) {
    return "idle";
  }
  return rate(link.bitsPerSecond) + (link.bits_per_second && link.load >= 0.005 ? `, ${Math.round(100 * link.load)}%` : "");
}

/** @param {LinkState} link */
function troublesOf(link) {
  return [
    link.drops > 0 && `${number(link.drops)} dropped`,
    link.pausedUs > 0 && `paused ${duration(1000 * link.pausedUs)}`,
    link.up && link.faults.length > 0 && `fault ${link.faults.join(", ")}`,
  ].filter((text) => text !== false);
}

/** @param {LinkState} link */
function describe(link) {
  return [`Link ${link.name}: ${link.up ? trafficOf(link) : "down"}`, ...troublesOf(link)].join(", ");
}

/**
 * Parallel links share a line. A host's own link is drawn with the host.
 * @param {Scene} scene
 * @param {Layout} layout
 * @param {Route} route
 */
function trunks(scene, layout, route) {
  const between = [...scene.links.values()].filter((link) => layout.switches.has(link.a) && layout.switches.has(link.b));
  const bundles = d3.groups(between, (link) => [link.a, link.b].sort().join(" "));
  return d3.sort(bundles, ([, links]) => (layout.detailed ? 0 : CONDITIONS.indexOf(conditionOf(links)))).map(([key, links]) => {
    const [first] = links;
    const [left, right] = d3.sort([first.a, first.b].flatMap((name) => layout.switches.get(name) ?? []), (box) => box.x);
    const words = links.length === 1 ? describe(first) : `${count(links.length, "link")}\n${links.map(describe).join("\n")}`;
    return svg("a", {
      "data-key": key,
      href: links.length === 1 ? hrefOf("link", first.name) : hrefOf("switch", right.name),
      class: classes("link", conditionOf(links), links.some((link) => [link.name, link.a, link.b].includes(route.name)) && "near"),
      tabindex: layout.detailed ? null : -1,
    }, svg("title", {}, words), wire(pathBetween(left, right, 0), d3.max(links, (link) => link.load) ?? 0, layout.detailed));
  });
}

/**
 * @param {Box} left
 * @param {Box} right
 * @param {number} level how much of the end is level
 */
function pathBetween(left, right, level) {
  const from = left.y + left.height / 2;
  const to = right.y + right.height / 2;
  if (left.x === right.x) {
    const bend = left.x - Math.min(38, 10 + Math.abs(to - from) / 7);
    return `M${left.x},${from}C${bend},${from} ${bend},${to} ${left.x},${to}`;
  }
  return `${curve({ source: [left.x + left.width, from], target: [right.x - level, to] })}H${right.x}`;
}

/**
 * @param {string} path
 * @param {number} load from 0 to 1
 * @param {boolean} detailed
 */
function wire(path, load, detailed) {
  return [
    detailed && svg("path", { class: "reach", d: path }),
    svg("path", { class: "wire", d: path, "stroke-width": ((detailed ? 1.5 : 1) + load * (detailed ? 3 : 1.5)).toFixed(1) }),
  ];
}

/**
 * @param {Scene} scene
 * @param {Layout} layout
 * @param {Station} station
 * @param {Route} route
 */
function switchBox(scene, layout, station, route) {
  const box = layout.switches.get(station.name);
  const label = labelOf(station);
  const faults = scene.faultsAt.get(station.name);
  return box && svg("a", {
    "data-key": station.name,
    href: hrefOf("switch", station.name),
    class: classes("station switch", faults && "faulted", route.name === station.name && "open"),
  },
  svg("title", {}, `Switch ${label}`, faults && `, fault ${faults.join(", ")}`),
  svg("rect", { x: box.x, y: box.y, width: box.width, height: box.height, rx: box.height / 2 }),
  svg("text", { x: box.x + box.width / 2, y: box.y + box.height / 2 + 4 }, shorten(label, Math.floor((box.width - 8) / CHARACTER_WIDTH))));
}

/**
 * @param {Scene} scene
 * @param {Host} host
 */
function hostFacts(scene, host) {
  const member = scene.members.get(host.name);
  const faults = scene.faultsAt.get(host.name);
  const state = [member?.device || host.device, member?.state].filter(Boolean).join(" · ") || "host";
  const words = [`Node ${host.name}`, host.description, state, faults && `fault ${faults.join(", ")}`, scene.failing.has(host.name) && "has a finding"];
  return { state, faults, down: member?.state === "DOWN", words: words.filter(Boolean).join(", ") };
}

/**
 * @param {Scene} scene
 * @param {Layout} layout
 * @param {Host} host
 * @param {Route} route
 */
function hostCard(scene, layout, host, route) {
  const box = layout.hosts.get(host.name);
  if (!box) {
    return null;
  }
  const { state, faults, down, words } = hostFacts(scene, host);
  const link = scene.links.get(layout.uplinks.get(host.name)?.name ?? "");
  return svg("g", { "data-key": host.name },
    link && hostLink(link, box, layout, route),
    svg("a", {
      href: hrefOf("node", host.name),
      class: classes("station card", down && "down", faults && "faulted", route.name === host.name && "open"),
    },
    svg("title", {}, words),
    svg("rect", { x: box.x, y: box.y, width: box.width, height: box.height, rx: 6 }),
    svg("text", { class: "name", x: box.x + 10, y: box.y + 19 }, shorten(host.name, 14)),
    svg("text", { class: "state", x: box.x + 10, y: box.y + 35 }, state),
    scene.failing.has(host.name) && svg("circle", { class: "failing", cx: box.x + box.width - 11, cy: box.y + 14, r: 4.5 })));
}

/**
 * @param {LinkState} link
 * @param {Box} box that of its host
 * @param {Layout} layout
 * @param {Route} route
 */
function hostLink(link, box, layout, route) {
  const name = link.a === box.name ? link.b : link.a;
  const other = layout.switches.get(name) ?? layout.hosts.get(name) ?? box;
  const x = box.x - (other.x === box.x ? 34 : 8);
  const y = box.y + box.height / 2;
  return svg("a", { href: hrefOf("link", link.name), class: classes("link", conditionOf([link]), route.name === link.name && "near") },
    svg("title", {}, describe(link)),
    svg("rect", { class: "label", x: x - LEVEL_WIDTH + 8, y: y - 20, width: LEVEL_WIDTH - 4, height: 40, rx: 4 }),
    wire(pathBetween(other, box, LEVEL_WIDTH), link.load, true),
    svg("text", { x, y: y - 7 }, link.up ? trafficOf(link) : "down"),
    svg("text", { x, y: y + 16 }, troublesOf(link)[0]));
}

/**
 * @param {Scene} scene
 * @param {Layout} layout
 * @param {Host} host
 * @param {Route} route
 */
function hostSquare(scene, layout, host, route) {
  const box = layout.hosts.get(host.name);
  const link = scene.links.get(layout.uplinks.get(host.name)?.name ?? "");
  const { faults, down, words } = hostFacts(scene, host);
  const condition = down ? "down" : conditionOf(link ? [link] : []);
  return box && svg("a", {
    "data-key": host.name,
    href: hrefOf("node", host.name),
    class: classes("square", faults && ["idle", "busy"].includes(condition) ? "faulted" : condition, route.name === host.name && "open"),
    tabindex: -1,
  },
  svg("title", {}, words, link && `\n${describe(link)}`),
  svg("rect", { x: box.x, y: box.y, width: box.width, height: box.height, rx: 2 }),
  scene.failing.has(host.name) && svg("circle", { class: "failing", cx: box.x + box.width - 1, cy: box.y + 1, r: 3.5 }));
}
