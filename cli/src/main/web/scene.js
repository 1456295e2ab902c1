// Joins the lists of an overview, and works out the links' rates from the one before.

import { severityOf } from "./findings.js";

/** A counter of data counts words of this many bytes. */
const WORD = 4;

/** A link is shown as dropping or paused for this long after the last sign of it. */
const RECENT_MS = 5000;

/** @type {Map<string, number>} When each link last dropped, and was last paused. */
const lastSeen = new Map();

/**
 * @param {Overview} overview
 * @param {Scene | null} before
 * @returns {Scene}
 */
export function sceneOf(overview, before) {
  if (before && overview.sampled_ms === before.overview.sampled_ms) {
    return before;
  }
  const counters = d3.group(overview.links, (group) => group.name);
  const links = overview.topology.links.map((link) => stateOf(link, counters.get(link.name) ?? [], overview, before));
  const busiest = d3.max(links, (link) => link.bitsPerSecond ?? link.bytes) || 1;
  for (const link of links) {
    link.load = link.bitsPerSecond !== null && link.bits_per_second
      ? Math.min(1, link.bitsPerSecond / link.bits_per_second)
      : (link.bitsPerSecond ?? (overview.sampled_ms === undefined ? link.bytes : 0)) / busiest;
  }
  const places = overview.fault_places.flatMap(({ fault, stations }) => stations.map((station) => ({ fault, station })));
  return {
    overview,
    links: new Map(links.map((link) => [link.name, link])),
    members: new Map(overview.nodes.map((node) => [node.name, node])),
    faultsAt: d3.rollup(places, (here) => [...new Set(here.map((place) => place.fault))], (place) => place.station),
    failing: new Set(overview.findings.flatMap((finding) => (finding.node && severityOf(finding) !== "plain" ? [finding.node] : []))),
  };
}

/**
 * @param {Link} link
 * @param {CounterGroup[]} groups
 * @param {Overview} overview
 * @param {Scene | null} before
 * @returns {LinkState}
 */
function stateOf(link, groups, overview, before) {
  const earlier = before?.links.get(link.name);
  const nowMs = overview.sampled_ms;
  const seconds = ((nowMs ?? 0) - (before?.overview.sampled_ms ?? 0)) / 1000;
  const ways = groups.map((group, index) => {
    const bytes = WORD * (group.values.port_xmit_data ?? 0);
    const then = earlier?.ways[index];
    return {
      from: group.from ?? "",
      to: group.to ?? "",
      counters: group.values,
      bytes,
      bitsPerSecond: then && seconds > 0 ? Math.max(0, (8 * (bytes - then.bytes)) / seconds) : null,
    };
  });
  const drops = d3.sum(ways, (way) => way.counters.port_xmit_discards);
  const pausedUs = d3.sum(ways, (way) => longestPauseUs(way.counters));

  /**
   * @param {string} what
   * @param {number} total
   * @param {number | undefined} then
   */
  function recently(what, total, then) {
    if (nowMs === undefined) {
      return total > 0;
    }
    const key = `${what} ${link.name}`;
    if (then !== undefined && total > then) {
      lastSeen.set(key, nowMs);
    }
    return Math.abs(nowMs - (lastSeen.get(key) ?? -Infinity)) < RECENT_MS;
  }

  const spellings = [link.name, `${link.a}:${link.b}`, `${link.b}:${link.a}`];
  return {
    ...link,
    ways,
    bytes: d3.sum(ways, (way) => way.bytes),
    bitsPerSecond: d3.max(ways, (way) => way.bitsPerSecond) ?? null,
    load: 0,
    drops,
    dropping: recently("dropped", drops, earlier?.drops),
    pausedUs,
    paused: recently("paused", pausedUs, earlier?.pausedUs),
    faults: overview.fault_places.filter((place) => place.link && spellings.includes(place.link)).map((place) => place.fault),
  };
}

/**
 * That of the priority that was paused the longest. The counter port_xmit_wait adds them up, and is all that InfiniBand has.
 * @param {Record<string, number>} counters
 */
function longestPauseUs(counters) {
  const byPriority = Object.entries(counters).filter(([name]) => /^rx_prio\d_pause_duration$/.test(name));
  return d3.max(byPriority, ([, us]) => us) ?? counters.port_xmit_wait;
}

/**
 * The worst that can be said of some links, as the name of a style.
 * @param {LinkState[]} links
 */
export function conditionOf(links) {
  if (links.some((link) => !link.up)) {
    return "down";
  }
  if (links.some((link) => link.dropping)) {
    return "dropping";
  }
  if (links.some((link) => link.paused)) {
    return "paused";
  }
  if (links.some((link) => link.faults.length > 0)) {
    return "faulted";
  }
  return links.some((link) => link.load > 0) ? "busy" : "idle";
}
