// What is open beside the topology, with the data that only it needs.

import { html } from "./dom.js";
import { findingDetail } from "./findings.js";
import { ladderView } from "./ladder.js";
import { linkDetail, switchDetail } from "./link.js";
import { nodeContents, nodeDetail, ringsView } from "./node.js";
import { detailHeading, quiet } from "./parts.js";
import { hrefOf } from "./routes.js";
import { read, Refusal, report, sentenceOf } from "./source.js";

export class Detail {
  /** @type {Partial<Answers>} */
  #answers = {};

  /** @type {Partial<Record<keyof Answers, string>>} Why there is no answer. */
  #refusals = {};

  /** @type {Finding | undefined} It stays open when the fabric no longer lists it. */
  #finding;

  #wholeLadder = false;
  #loaded = false;
  #route;
  #redraw;

  /**
   * @param {Route} route
   * @param {() => void} redraw
   */
  constructor(route, redraw) {
    this.#route = route;
    this.#redraw = redraw;
  }

  /**
   * A node's tables follow the cluster. Ladders and rings stand still, so that they can be read.
   * @param {Scene} scene
   */
  async follow(scene) {
    const { view, name } = this.#route;
    this.#finding = scene.overview.findings.find((finding) => view === "finding" && finding.id === name) ?? this.#finding;
    if (view === "node" && scene.members.has(name)) {
      await this.#fetch("node", { node: name });
    } else if (!this.#loaded) {
      await this.#load();
    }
  }

  async #load() {
    const { view, name, qp } = this.#route;
    if (this.#finding?.subject) {
      this.#loaded = true;
      await this.#fetch("ladder", this.#finding.subject);
    } else if (view === "qp" && qp !== null) {
      this.#loaded = true;
      await Promise.all([this.#fetch("ladder", { node: name, qp }), this.#fetch("rings", { node: name, qp })]);
    }
  }

  /**
   * @template {keyof Answers} V
   * @param {V} view
   * @param {Subject} subject
   */
  async #fetch(view, subject) {
    try {
      this.#answers[view] = await read(view, subject);
      delete this.#refusals[view];
    } catch (error) {
      if (error instanceof Refusal) {
        delete this.#answers[view];
      }
      this.#refusals[view] = sentenceOf(error);
    }
    this.#redraw();
  }

  /**
   * @template {keyof Answers} V
   * @param {V} view
   * @param {(answer: Answers[V]) => Child} draw
   */
  #once(view, draw) {
    const answer = this.#answers[view];
    return answer ? draw(answer) : quiet(this.#refusals[view] ?? "Loading…");
  }

  #ladder() {
    const toggle = () => {
      this.#wholeLadder = !this.#wholeLadder;
      this.#redraw();
    };
    return this.#once("ladder", (ladder) => ladderView(ladder, this.#wholeLadder, toggle));
  }

  /**
   * @param {Scene} scene
   * @returns {Child}
   */
  draw(scene) {
    const { view, name, qp } = this.#route;
    const { topology, findings } = scene.overview;
    const host = topology.hosts.find((station) => station.name === name);
    const station = topology.switches.find((candidate) => candidate.name === name);
    const link = scene.links.get(name);
    const refresh = !report && html("button", { onclick: () => void this.#load() }, "Refresh");
    if (this.#finding) {
      const { subject, kind } = this.#finding;
      return findingDetail(this.#finding, findings.some((finding) => finding.id === name), subject && this.#ladder(), subject && kind === "STALL" && refresh);
    }
    if (view === "node" && host) {
      return nodeDetail(scene, host, scene.members.has(name) && this.#once("node", (answer) => nodeContents(name, answer)));
    }
    if (view === "qp" && host && qp !== null) {
      return [
        detailHeading([html("a", { href: hrefOf("node", name) }, name), ` QP ${qp}`], refresh),
        html("section", {}, html("h3", {}, "Latest steps"), this.#ladder()),
        html("section", {}, html("h3", {}, "Rings"), this.#once("rings", (answer) => ringsView(name, answer))),
      ];
    }
    if (view === "switch" && station) {
      return switchDetail(scene, station);
    }
    if (view === "link" && link) {
      return linkDetail(scene, link);
    }
    return [detailHeading("Not found"), quiet(view === "finding" ? "This finding is no longer on record." : `The fabric has nothing named ${name}.`)];
  }
}
