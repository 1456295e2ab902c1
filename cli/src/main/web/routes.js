// What is open is in the address, so that the browser's history and links work.

import { html } from "./dom.js";

/**
 * @param {"finding" | "node" | "switch" | "link" | "qp"} view
 * @param {string} name
 * @param {number} [qp]
 */
export function hrefOf(view, name, qp) {
  return `#/${view}/${encodeURIComponent(name)}${qp === undefined ? "" : `/${qp}`}`;
}

/** @returns {Route} */
export function currentRoute() {
  const [, view = "", name = "", qp = ""] = location.hash.split("/");
  try {
    return { view, name: decodeURIComponent(name), qp: /^\d+$/.test(qp) ? Number(qp) : null };
  } catch {
    return { view, name, qp: null };
  }
}

/**
 * @param {Scene} scene
 * @param {string} name that of a node or a switch
 */
export function stationLink(scene, name) {
  const isSwitch = scene.overview.topology.switches.some((station) => station.name === name);
  return html("a", { href: hrefOf(isSwitch ? "switch" : "node", name) }, name);
}
