// Places switches in columns, from the core at the left to the leaves, and each host beside its switch.

/** Up to so many hosts and switches, each host has a card. Beyond that it is a small square. */
const MAX_DETAILED = { hosts: 16, switches: 12 };

const MARGIN = 8;
const CARD = { width: 136, height: 44, pitch: 58, link: 128 };
const SQUARE = { size: 10, pitch: 13 };

/**
 * @param {Topology} topology
 * @param {number} available the width in pixels; the picture may need more, and is then shrunk
 * @returns {Layout}
 */
export function layOut(topology, available) {
  const detailed = topology.hosts.length <= MAX_DETAILED.hosts && topology.switches.length <= MAX_DETAILED.switches;
  const isSwitch = new Set(topology.switches.map((station) => station.name));
  const ends = topology.links.flatMap((link) => [{ link, from: link.a, to: link.b }, { link, from: link.b, to: link.a }]);
  const exits = d3.group(ends, (end) => end.from);
  const uplinks = new Map(topology.hosts.flatMap(({ name }) => (exits.get(name) ?? []).slice(0, 1).map((end) => [name, end.link])));

  // Hosts that are cabled to each other make up the group with no name.
  const hostsOf = d3.group(topology.hosts.map((host) => host.name), (name) => {
    const to = exits.get(name)?.[0]?.to ?? "";
    return isSwitch.has(to) ? to : "";
  });
  const neighbours = (/** @type {string} */ name) => (exits.get(name) ?? []).map((end) => end.to).filter((to) => isSwitch.has(to));
  const { compare } = new Intl.Collator("en", { numeric: true });
  const listed = detailed ? topology.switches : d3.sort(topology.switches, (a, b) => compare(labelOf(a), labelOf(b)));
  const tiers = tiersOf(listed.map((station) => station.name), hostsOf, neighbours, detailed);

  const gap = detailed ? 44 : 64;
  const forHosts = detailed ? CARD.width + CARD.link : 8 * SQUARE.pitch;
  const fixed = 2 * MARGIN + forHosts + (tiers.length - 1) * gap + (hasSideLinks(tiers, neighbours) ? gap / 2 : 0);
  const longest = d3.max(topology.switches, (station) => labelOf(station).length) ?? 0;
  const switchWidth = Math.max(64, Math.min(20 + 6.7 * longest, 150, (available - fixed) / tiers.length));
  const width = Math.max(available, fixed + tiers.length * switchWidth);
  const spare = width - fixed - tiers.length * switchWidth;
  const widest = d3.max(hostsOf.values(), (hosts) => hosts.length) ?? 0;
  const toHosts = Math.min(spare, detailed ? spare / tiers.length : Math.max(0, widest * SQUARE.pitch + MARGIN - forHosts));
  const pitch = switchWidth + gap + (tiers.length > 1 ? (spare - toHosts) / (tiers.length - 1) : 0);
  const leafX = tiers.length > 1 || detailed ? width - MARGIN - forHosts - toHosts - switchWidth : MARGIN;

  /** @type {Layout} */
  const layout = { detailed, width, height: 0, switches: new Map(), hosts: new Map(), uplinks };
  const switchHeight = detailed ? 32 : 20;
  let y = MARGIN;
  for (const name of [...(tiers[0] ?? []), ...(hostsOf.has("") ? [""] : [])]) {
    const hosts = hostsOf.get(name) ?? [];
    const taken = detailed
      ? placeCards(layout, hosts, y)
      : placeSquares(layout, hosts, leafX + switchWidth + MARGIN, y + 5, width - MARGIN) + 7;
    const height = Math.max(taken, switchHeight);
    if (name) {
      layout.switches.set(name, { name, x: leafX, y: y + (height - switchHeight) / 2, width: switchWidth, height: switchHeight });
    }
    y += height + (detailed ? CARD.pitch - CARD.height + 6 : 4);
  }
  const slot = switchHeight + (detailed ? 12 : 2 * SQUARE.pitch);
  layout.height = Math.max(y, slot * (d3.max(tiers.slice(1), (tier) => tier.length) ?? 0) + MARGIN);

  tiers.slice(1).forEach((tier, index) => {
    // Each switch stands near those below it, which keeps the pods of a fat tree apart.
    const sorted = d3.sort(tier, (name) => Math.round(d3.mean(neighbours(name), (to) => layout.switches.get(to)?.y) ?? 0));
    const rows = d3.scalePoint(sorted, [0, layout.height]).padding(0.5);
    for (const name of sorted) {
      const box = { name, x: leafX - (index + 1) * pitch, y: (rows(name) ?? 0) - switchHeight / 2, width: switchWidth, height: switchHeight };
      layout.switches.set(name, box);
      placeSquares(layout, hostsOf.get(name) ?? [], box.x + 4, box.y + switchHeight + 3, box.x + switchWidth);
    }
  });
  return layout;
}

/**
 * The leaves, and then the switches by their distance from the nearest leaf. A spine may have a few hosts too, such as the
 * aggregation node of an InfiniBand switch.
 * @param {string[]} switches
 * @param {Map<string, string[]>} hostsOf
 * @param {(name: string) => string[]} neighbours
 * @param {boolean} detailed
 */
function tiersOf(switches, hostsOf, neighbours, detailed) {
  const hosts = (/** @type {string} */ name) => hostsOf.get(name)?.length ?? 0;
  const few = detailed ? 0 : Math.min(2, (d3.max(switches, hosts) ?? 0) / 4);
  const leaves = switches.filter((name) => hosts(name) > few);
  const tiers = [];
  const placed = new Set(leaves);
  for (let tier = leaves; tier.length > 0;) {
    tiers.push(tier);
    const reached = new Set(tier.flatMap(neighbours));
    tier = switches.filter((name) => reached.has(name) && !placed.has(name));
    tier.forEach((name) => placed.add(name));
  }
  const cutOff = switches.filter((name) => !placed.has(name));
  return [[...leaves, ...cutOff], ...tiers.slice(1)];
}

/**
 * Whether the leftmost column has links within itself, which bend out to the left.
 * @param {string[][]} tiers
 * @param {(name: string) => string[]} neighbours
 */
function hasSideLinks(tiers, neighbours) {
  const top = new Set(tiers.at(-1));
  return [...top].some((name) => neighbours(name).some((to) => top.has(to)));
}

/**
 * @param {Layout} layout
 * @param {string[]} hosts
 * @param {number} top
 * @returns {number} the height that they take
 */
function placeCards(layout, hosts, top) {
  const x = layout.width - MARGIN - CARD.width;
  hosts.forEach((name, row) => layout.hosts.set(name, { name, x, y: top + row * CARD.pitch, width: CARD.width, height: CARD.height }));
  return (hosts.length - 1) * CARD.pitch + CARD.height;
}

/**
 * @param {Layout} layout
 * @param {string[]} hosts
 * @param {number} left
 * @param {number} top
 * @param {number} right
 * @returns {number} the height that they take
 */
function placeSquares(layout, hosts, left, top, right) {
  const columns = Math.max(1, Math.floor((right - left + 0.5) / SQUARE.pitch));
  hosts.forEach((name, index) => layout.hosts.set(name, {
    name,
    x: left + (index % columns) * SQUARE.pitch,
    y: top + Math.floor(index / columns) * SQUARE.pitch,
    width: SQUARE.size,
    height: SQUARE.size,
  }));
  return Math.ceil(hosts.length / columns) * SQUARE.pitch;
}

/**
 * The files of InfiniBand's tools name a switch by its GUID, and describe it as "MF0;NAME:MODEL/U1".
 * @param {Station} station
 */
export function labelOf(station) {
  return /^S-[0-9a-f]{16}$/.test(station.name) && station.description
    ? station.description.replace(/^MF0;(.+):[^:]*$/, "$1")
    : station.name;
}
