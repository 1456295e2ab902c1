// Lists, adds and removes faults, and shows the command that would do the same.

import { byId, html, update } from "./dom.js";
import { count, number } from "./format.js";
import { command, quiet } from "./parts.js";
import { change, report, sentenceOf } from "./source.js";

/** Tells the page that the cluster has changed. */
export const CHANGED = "verbsim-changed";

const DEFAULT_FABRIC = "127.0.0.1:7470";
const NOTICE_MS = 8000;

const ON_FRAMES = ["link", "from", "to", "opcode", "probability", "times"];

/** @type {Record<string, string[]>} The flags that the form has for each action. Others can be typed. */
const ACTIONS = {
  drop: ON_FRAMES,
  delay: ["delay", ...ON_FRAMES],
  duplicate: ON_FRAMES,
  reorder: ON_FRAMES,
  corrupt: ON_FRAMES,
  hold: ON_FRAMES,
  "link-down": ["link", "node", "duration"],
  partition: ["side", "other-side", "duration"],
  "pause-storm": ["node", "duration"],
  "slow-receiver": ["node", "rate", "duration"],
};

/** @type {Record<string, {label: string, hint: string, list?: string}>} */
const FLAGS = {
  delay: { label: "Delay", hint: "such as 5ms" },
  link: { label: "Link", hint: "any", list: "links" },
  node: { label: "Node", hint: "its name", list: "stations" },
  from: { label: "From", hint: "any node", list: "stations" },
  to: { label: "To", hint: "any node", list: "stations" },
  opcode: { label: "Opcode", hint: "such as ACK" },
  probability: { label: "Probability", hint: "such as 0.01" },
  times: { label: "Times", hint: "no limit" },
  side: { label: "One side", hint: "nodes, with commas", list: "stations" },
  "other-side": { label: "Other side", hint: "all the rest", list: "stations" },
  rate: { label: "Rate", hint: "such as 10Gbps" },
  duration: { label: "Duration", hint: "until removed" },
};

/** @type {ReturnType<typeof setTimeout> | undefined} */
let noticeTimer;

/**
 * @param {Overview} overview
 * @param {string} words what follows 'verbsim fault'
 */
function commandLine(overview, words) {
  const fabric = `${location.hostname.replace(/^localhost$/, "127.0.0.1")}:${overview.fabric_port}`;
  const quoted = [...words.split(/\s+/).filter(Boolean), ...(fabric === DEFAULT_FABRIC ? [] : ["--fabric", fabric])]
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`));
  return `verbsim fault ${quoted.join(" ")}`;
}

/**
 * Makes a change, and says how it went.
 * @param {Promise<unknown>} call
 * @param {string} line the command that does the same
 */
async function announce(call, line) {
  const notice = byId("notice");
  try {
    await call;
    update(notice, "Done: ", html("code", {}, line));
  } catch (error) {
    update(notice, sentenceOf(error));
  }
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => update(notice), NOTICE_MS);
  dispatchEvent(new Event(CHANGED));
}

/**
 * A button beside its command. It goes away once it has done its work, so it hands the focus to its panel.
 * @param {string} label
 * @param {string} line
 * @param {() => Promise<unknown>} call
 */
function action(label, line, call) {
  const press = () => {
    (document.activeElement?.closest("#detail") ? byId("detail") : byId("faults-title")).focus({ preventScroll: true });
    void announce(call(), line);
  };
  return html("div", { class: "action", "data-key": line }, html("button", { onclick: press }, label), command(line));
}

/**
 * @param {Scene} scene
 * @param {string} label
 * @param {string} words what follows 'fault add'
 */
export function addButton(scene, label, words) {
  return action(label, commandLine(scene.overview, `add ${words}`), () => change("add-fault", { words }));
}

/**
 * @param {Overview} overview
 * @param {Fault} fault
 */
function faultView(overview, { name, ...fault }) {
  const hits = fault.matches > 0 || !["link-down", "pause-storm", "slow-receiver"].includes(fault.action)
    ? `hit ${number(fault.hits)} of ${count(fault.matches, "frame")}${fault.held > 0 ? `, holds ${number(fault.held)}` : ""}`
    : null;
  return html("li", { "data-key": name },
    html("p", {}, html("b", {}, name), ` ${fault.action}, ${fault.description} `, html("span", { class: "quiet" }, hits)),
    !report && fault.action === "hold"
      && action("Release", commandLine(overview, `release ${name}`), () => change("release-fault", { name })),
    !report && action("Remove", commandLine(overview, `remove ${name}`), () => change("remove-fault", { name })));
}

/** @param {Overview} overview */
export function faultsList(overview) {
  return overview.faults.length === 0
    ? quiet(report ? "No fault was in force." : "No fault is in force.")
    : html("ul", { class: "faults" }, overview.faults.map((fault) => faultView(overview, fault)));
}

/**
 * @param {Scene} scene
 * @param {string[]} names
 */
export function faultsHere({ overview }, names) {
  return names.length > 0 && html("ul", { class: "faults", "data-key": "faults" },
    overview.faults.filter((fault) => names.includes(fault.name)).map((fault) => faultView(overview, fault)));
}

/** @param {Overview} overview */
export function faultForm(overview) {
  const actions = html("select", {}, Object.keys(ACTIONS).map((name) => html("option", {}, name)));
  const input = (/** @type {string} */ hint, /** @type {string | undefined} */ list) =>
    html("input", { placeholder: hint, list, autocomplete: "off", autocapitalize: "off", spellcheck: "false", maxlength: 400 });
  const fields = Object.entries(FLAGS).map(([flag, { label, hint, list }]) => {
    const field = input(hint, list);
    return { flag, field, label: html("label", {}, label, field) };
  });
  const more = input("such as --nth 3", undefined);
  const line = command("");
  const error = html("p", { class: "bad", role: "alert" });
  const form = html("form", {},
    html("div", { class: "fields" }, html("label", {}, "Action", actions), fields.map(({ label }) => label), html("label", {}, "More flags", more)),
    html("div", { class: "action" }, html("button", { class: "primary" }, "Add"), line),
    error);

  const words = () => [
    actions.value,
    ...fields.filter(({ label, field }) => !label.hidden && field.value.trim()).map(({ flag, field }) => `--${flag} ${field.value.replace(/\s/g, "")}`),
    more.value,
  ].join(" ").trim();
  const refresh = () => {
    fields.forEach(({ flag, label }) => (label.hidden = !ACTIONS[actions.value].includes(flag)));
    line.textContent = commandLine(overview, `add ${words()}`);
    error.textContent = "";
  };
  form.oninput = refresh;
  form.onsubmit = (event) => {
    event.preventDefault();
    const call = change("add-fault", { words: words() });
    call.then(() => announce(call, line.textContent), (refusal) => (error.textContent = sentenceOf(refusal)));
  };
  refresh();
  return form;
}
