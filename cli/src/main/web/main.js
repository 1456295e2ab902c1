// Puts the views on the page, and keeps them up to date while someone is looking.

import { Detail } from "./detail.js";
import { byId, html, update } from "./dom.js";
import { CHANGED, faultForm, faultsList } from "./faults.js";
import { findingsList, inOrder, severityOf } from "./findings.js";
import { flowsOutcome } from "./flows.js";
import { clock, count } from "./format.js";
import { huntOutcome, runOutcome } from "./outcome.js";
import { currentRoute, hrefOf } from "./routes.js";
import { sceneOf } from "./scene.js";
import { hasToken, read, Refusal, report, sentenceOf, useToken } from "./source.js";
import { topologyView } from "./topology.js";

/** The page rests ten times as long as the fabric took to answer, within these bounds. */
const REST = { factor: 10, leastMs: 1000, mostMs: 10_000 };

const UNAUTHORIZED = 401;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const login = /** @type {HTMLFormElement} */ (byId("login"));

/** @type {Scene | null} */
let scene = null;
let route = currentRoute();
let detail = new Detail(route, drawDetail);
let answeredAt = 0;

/** @type {Element | null} What had the focus before the detail opened. */
let opener = null;

/** Ends the rest between two questions to the fabric. */
let wake = () => {};

/**
 * @param {string} text
 * @param {string} tone
 */
function setStatus(text, tone) {
  update(byId("status"), text);
  byId("status").className = `badge ${tone}`;
}

function drawDetail() {
  byId("detail").hidden = route.view === "";
  main.classList.toggle("with-detail", route.view !== "");
  update(byId("detail"), scene && route.view !== "" && detail.draw(scene));
}

function draw() {
  if (scene) {
    const { overview } = scene;
    const { hosts, switches, links } = overview.topology;
    const serious = overview.findings.filter((finding) => severityOf(finding) !== "plain").length;
    main.hidden = false;
    document.title = `${serious > 0 ? `(${serious}) ` : ""}verbsim${report ? ` ${report.command}` : ""}`;
    update(byId("summary"), [count(hosts.length, "node"), count(switches.length, "switch", "switches"), count(links.length, "link")]
      .map((part) => part.replace(" ", "\u00a0")).join(" · "));
    update(byId("findings-title"), "Findings", overview.findings.length > 0 && ` (${overview.findings.length})`);
    update(byId("findings"), findingsList(overview.findings, route));
    update(byId("faults"), faultsList(overview));
    drawDetail();
    update(byId("topology"), topologyView(scene, route, byId("topology").clientWidth));
  }
}

/** @param {Topology} topology */
function offerNames({ hosts, switches, links }) {
  const stations = () => [...hosts, ...switches].map(({ name, description }) => html("option", { value: name }, description));
  const cables = () => links.map(({ name }) => html("option", { value: name }));
  update(byId("stations"), stations());
  update(byId("links"), cables());
  update(byId("places"), stations(), cables());
}

/** @param {Overview} overview */
async function show(overview) {
  const before = scene?.overview;
  if (!report && before?.fabric_port !== overview.fabric_port) {
    byId("add-fault").querySelector("form")?.remove();
    byId("add-fault").append(faultForm(overview));
  }
  const names = (/** @type {Overview | undefined} */ of) => of?.topology.links.map((link) => link.name).join();
  if (names(before) !== names(overview)) {
    offerNames(overview.topology);
  }
  scene = sceneOf(overview, scene);
  const loading = detail.follow(scene);
  draw();
  await loading;
}

/** @param {string} typed a name, or a part of a name or of a description */
function find(typed) {
  const { hosts = [], switches = [], links = [] } = scene?.overview.topology ?? {};
  const places = [
    ...hosts.map((host) => ({ ...host, href: hrefOf("node", host.name) })),
    ...switches.map((station) => ({ ...station, href: hrefOf("switch", station.name) })),
    ...links.map(({ name }) => ({ name, description: null, href: hrefOf("link", name) })),
  ];
  const place = places.find(({ name }) => name === typed)
    ?? places.find(({ name, description }) => `${name} ${description ?? ""}`.toLowerCase().includes(typed.toLowerCase()));
  location.hash = place?.href ?? hrefOf("node", typed);
}

function onRoute() {
  const focused = document.activeElement;
  opener = focused === document.body || byId("detail").contains(focused) ? opener : focused;
  route = currentRoute();
  detail = new Detail(route, drawDetail);
  if (scene) {
    void detail.follow(scene);
  }
  draw();
  const target = route.view === "" ? opener : byId("detail");
  if (target instanceof HTMLElement || target instanceof SVGElement) {
    target.focus({ preventScroll: true });
    const { top } = target.getBoundingClientRect();
    if (top < 0 || top > 0.6 * innerHeight) {
      target.scrollIntoView({ block: route.view === "" ? "nearest" : "start" });
    }
  }
}

/** @param {unknown} error why the fabric gave no overview */
function showTrouble(error) {
  const locked = error instanceof Refusal && error.status === UNAUTHORIZED;
  setStatus(locked ? "Locked" : "No answer", locked ? "warn" : "bad");
  login.hidden = !locked;
  byId("gone").hidden = locked;
  main.hidden = locked || scene === null;
  main.classList.add("stale");
  if (locked) {
    update(byId("login-error"), hasToken() && "The fabric has another token than this one.");
    login.querySelector("input")?.select();
  } else {
    update(byId("gone"), sentenceOf(error), scene && ` This is how it was at ${clock(answeredAt)}.`, " The page keeps trying.");
  }
  return locked;
}

/** Asks only after the last answer has been drawn, and never while the tab is hidden or has no token. */
async function watch() {
  for (;;) {
    let restMs = Infinity;
    const woken = new Promise((resolve) => (wake = () => resolve(null)));
    if (!document.hidden) {
      const began = performance.now();
      const answer = await read("overview").then((overview) => ({ overview }), (/** @type {unknown} */ error) => ({ error }));
      restMs = Math.max(REST.leastMs, Math.min(REST.mostMs, REST.factor * (performance.now() - began)));
      if ("overview" in answer) {
        // The first answer is slow for other reasons.
        restMs = scene ? restMs : REST.leastMs;
        answeredAt = Date.now();
        setStatus("Live", "good");
        login.hidden = byId("gone").hidden = true;
        main.classList.remove("stale");
        await show(answer.overview);
      } else if (showTrouble(answer.error)) {
        restMs = Infinity;
      }
    }
    await (restMs === Infinity ? woken : Promise.race([woken, new Promise((resolve) => setTimeout(resolve, restMs))]));
  }
}

/** @param {ReportData} data */
async function showReport(data) {
  const overview = await read("overview");
  const failed = data.command === "run" ? !data.outcome.ok
    : data.command === "hunt" ? data.outcome.found : data.outcome.result.finished < data.outcome.flow_count;
  setStatus(`Report of ${data.command}`, failed ? "bad" : "good");
  main.classList.add(data.command);
  byId("add-fault").hidden = true;
  byId("outcome").hidden = false;
  byId("outcome").classList.add(failed ? "failed" : "passed");
  update(byId("outcome"), data.command === "run" ? runOutcome(data.outcome, overview.findings)
    : data.command === "hunt" ? huntOutcome(data.outcome, overview.findings) : flowsOutcome(data.outcome));
  const [worst] = inOrder(overview.findings);
  const longestPaused = d3.greatest(overview.links, (way) => way.values.port_xmit_wait ?? 0);
  if (location.hash === "") {
    route = data.command === "flows" && longestPaused ? { view: "link", name: longestPaused.name, qp: null }
      : failed && worst ? { view: "finding", name: worst.id, qp: null } : route;
    detail = new Detail(route, drawDetail);
  }
  await show(overview);
}

addEventListener("hashchange", onRoute);
addEventListener("resize", draw);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && route.view !== "" && !(event.target instanceof HTMLInputElement)) {
    location.hash = "#/";
  }
});
addEventListener(CHANGED, () => wake());
document.addEventListener("visibilitychange", () => wake());
byId("find").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = byId("find").querySelector("input")?.value.trim();
  if (typed) {
    find(typed);
  }
});
login.addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(login.querySelector("input")?.value ?? "");
  wake();
});
void (report ? showReport(report) : watch());
