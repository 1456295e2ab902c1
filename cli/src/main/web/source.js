// Where the data comes from: the fabric that serves the page, or the report that holds it.

const embedded = document.getElementById("report");
const TOKEN = "verbsim-token";
const PATIENCE_MS = 25_000;

/** Null on the live page. */
export const report = embedded ? /** @type {ReportData} */ (JSON.parse(embedded.textContent)) : null;

/** The fabric has said no, in one sentence. */
export class Refusal extends Error {
  /**
   * @param {string} sentence
   * @param {number} status that of HTTP
   */
  constructor(sentence, status) {
    super(sentence.trim());
    this.status = status;
  }
}

/** @param {unknown} error */
export function sentenceOf(error) {
  const text = error instanceof Refusal ? error.message : "The fabric does not answer";
  return text.replace(/\.?$/, ".");
}

/** @param {string} token */
export function useToken(token) {
  sessionStorage.setItem(TOKEN, token.trim());
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} parameters those that are null are left out
 */
async function call(method, path, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== null));
  const headers = new Headers({ "verbsim-page": "1" });
  if (hasToken()) {
    headers.set("authorization", `Bearer ${sessionStorage.getItem(TOKEN)}`);
  }
  const response = await fetch(`api/${path}?${query}`, { method, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) {
    throw new Refusal(await response.text(), response.status);
  }
  return /** @type {unknown} */ (await response.json());
}

/**
 * As Report.java makes it.
 * @param {string} view
 * @param {Partial<Subject>} subject
 */
function keyOf(view, { node, qp, time, code }) {
  return [view, node, qp, time, code].filter((part) => part !== null && part !== undefined).join(" ");
}

/**
 * @template {keyof Answers} V
 * @param {V} view
 * @param {Partial<Subject>} subject
 * @returns {Promise<Answers[V]>}
 */
export async function read(view, subject = {}) {
  if (report === null) {
    return /** @type {Answers[V]} */ (await call("GET", view, subject));
  }
  const answer = report.answers[keyOf(view, subject)] ?? { refusal: "The report does not hold these details" };
  if ("refusal" in answer) {
    throw new Refusal(String(answer.refusal), 404);
  }
  return /** @type {Answers[V]} */ (answer);
}

/**
 * @param {"add-fault" | "remove-fault" | "release-fault"} what
 * @param {Record<string, string>} parameters
 */
export function change(what, parameters) {
  return call("POST", what, parameters);
}
