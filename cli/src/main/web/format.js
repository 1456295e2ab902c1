// How numbers and times are spelt.

/**
 * To about three digits.
 * @param {number} value
 * @param {string[]} units each a thousand times the one before
 */
function scaled(value, units) {
  let step = 0;
  while (step < units.length - 1 && Math.abs(value) >= 999.5 * 1000 ** step) {
    step++;
  }
  return `${Number((value / 1000 ** step).toPrecision(3))}\u00a0${units[step]}`;
}

/** @param {number} ns */
export function duration(ns) {
  return scaled(ns, ["ns", "µs", "ms", "s"]);
}

/** @param {number} bytes */
export function size(bytes) {
  return scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);
}

/** @param {number} bitsPerSecond */
export function rate(bitsPerSecond) {
  return scaled(bitsPerSecond, ["b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s"]);
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en-US");
}

/**
 * @param {number} value
 * @param {string} one
 * @param {string} many
 */
export function count(value, one, many = `${one}s`) {
  return `${number(value)} ${value === 1 ? one : many}`;
}

/** @param {string | number} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString("en-GB");
}

/**
 * Leaves out the middle, since names tend to differ at their ends.
 * @param {string} text
 * @param {number} most
 */
export function shorten(text, most) {
  const head = Math.max(1, Math.floor((most - 1) / 2));
  return text.length <= most ? text : `${text.slice(0, head)}…${text.slice(head + 1 - Math.max(3, most))}`;
}

/** @param {Owned} thing */
export function owner(thing) {
  return thing.pid === null ? "SDK" : `${thing.program} (pid ${thing.pid})`;
}
