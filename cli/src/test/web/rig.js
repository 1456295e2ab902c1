// Starts verbsim and Chromium for the browser tests and the screenshot. .ci/page gives them a network of their own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";

const JAR = path.resolve(import.meta.dirname, "../../../target/verbsim.jar");
const JAVA = process.env.JAVA_HOME ? path.join(process.env.JAVA_HOME, "bin/java") : "java";
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

/** The processes, the browser and the folder of one test file. */
export class Rig {
  folder = mkdtempSync(path.join(tmpdir(), "verbsim-page-"));

  /** What the pages have thrown, or have been refused by their Content-Security-Policy. */
  errors = [];

  #children = [];
  #browser;

  /** The words are split at spaces, and the further arguments are taken whole. */
  start(words, further = [], variables = {}) {
    const own = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("VERBSIM_")));
    const flags = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", JAR];
    const child = spawn(JAVA, [...flags, ...words.split(" "), ...further], { cwd: this.folder, env: { ...own, ...variables } });
    const run = { child, out: "", err: "" };
    child.stdout.on("data", (text) => (run.out += text));
    child.stderr.on("data", (text) => (run.err += text));
    run.ended = once(child, "close").then(([status]) => ({ status, out: run.out, err: run.err }));
    run.printed = async (pattern) => {
      await until(() => pattern.test(run.out + run.err) || child.exitCode !== null, 120_000);
      return pattern.exec(run.out + run.err) ?? Promise.reject(new Error(`No ${pattern} in: ${run.out}${run.err}`));
    };
    run.stop = () => {
      child.kill();
      return run.ended;
    };
    this.#children.push(run);
    return run;
  }

  /** Returns the address of the page as 'up' prints it, and the variables that lead other commands to the cluster. */
  async up(flags = "", variables = {}, port = 0) {
    const server = this.start(`up --port ${port} --link-port 0 --http-port 0 ${flags}`.trim(), [], variables);
    const [, url] = await server.printed(/browser at (\S+)/);
    const [, fabric] = await server.printed(/grpc=(\S+)/);
    return { server, url, variables: { ...variables, VERBSIM_FABRIC: fabric } };
  }

  /** Starts ibv_rc_pingpong between two nodes, and returns the client. */
  async pingpong(cluster, flags, serverNode = "node-a", clientNode = "node-b") {
    const program = `stdbuf -oL ibv_rc_pingpong -g 0 -p ${20000 + this.#children.length} ${flags}`;
    await this.start(`exec --node ${serverNode} -- ${program}`, [], cluster.variables).printed(/local address/);
    const client = this.start(`exec --node ${clientNode} -- ${program} ${serverNode}`, [], cluster.variables);
    await client.printed(/remote address/);
    return client;
  }

  async open(url, options = {}) {
    const executablePath = process.env.CHROMIUM
      ?? process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium")).find(existsSync);
    this.#browser ??= await chromium.launch({ executablePath, args: [...QUIET, "--host-resolver-rules=MAP *.test 127.0.0.1"] });
    const page = await this.#browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && this.errors.push(message.text()));
    await page.goto(url);
    return page;
  }

  async close() {
    await this.#browser?.close();
    await Promise.all(this.#children.map((run) => run.stop()));
    rmSync(this.folder, { recursive: true });
  }
}

export async function until(condition, mostMs = 30_000) {
  const deadline = Date.now() + mostMs;
  while (!(await condition())) {
    if (Date.now() > deadline) {
      throw new Error(`Still not true: ${condition}`);
    }
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}
