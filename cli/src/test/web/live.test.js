// The live page, as a user works with it.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { Rig, until } from "./rig.js";

let rig;

beforeEach(() => (rig = new Rig()));

afterEach(async () => {
  await rig.close();
  assert.deepEqual(rig.errors, []);
});

/** Presses Tab until what has the focus has this in its text, and then Enter. */
async function press(page, text) {
  for (let tabs = 0; tabs < 100; tabs++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((wanted) => document.activeElement !== document.body && document.activeElement.textContent.includes(wanted), text)) {
      return page.keyboard.press("Enter");
    }
  }
  assert.fail(`Tab does not reach '${text}'`);
}

async function faults(cluster) {
  return JSON.parse((await rig.start("fault list --json", [], cluster.variables).ended).out).faults;
}

test("a link that is cut by keyboard alone leads to a failure and its ladder", async () => {
  const cluster = await rig.up();
  assert.equal((await rig.start("ui", [], cluster.variables).ended).out, `${cluster.url}\n`);
  const page = await rig.open(cluster.url);
  const foreign = [];
  page.on("request", (request) => request.url().startsWith(cluster.url) || foreign.push(request.url()));
  await page.reload();
  await page.getByText("No failure is on record").waitFor();
  await rig.pingpong(cluster, "-e -s 64 -n 1000000000");
  await page.locator(".link.busy", { hasText: /Link node-a:switch: .*b\/s/ }).waitFor();

  await press(page, "Link node-a:switch");
  await page.getByText("verbsim fault add link-down --link node-a:switch").waitFor();
  await press(page, "Cut this link");
  await page.locator(".card.down", { hasText: "node-a" }).waitFor();
  await page.locator("#findings").getByText("RETRIES_EXHAUSTED").first().waitFor();
  await press(page, "RETRIES_EXHAUSTED");

  await page.locator(".explanation", { hasText: "fault 'link-down-1' holds link node-a:switch down" }).waitFor();
  await page.locator(".ladder").waitFor();
  assert.match(await page.locator(".ends").innerText(), /node-[ab] QP \d+\s+ibv_rc_pingpong[^]*node-[ab] QP \d+/);
  await press(page, "Show all");
  const steps = await page.locator(".ladder li").allTextContents();
  const [, psn] = /acknowledge PSN (\d+) in 8 tries/.exec(await page.locator(".ladder .focus").innerText());
  const tries = steps.filter((step) => step.includes(`RC_SEND_ONLY PSN ${psn},`));
  assert.deepEqual(tries.map((step) => step.includes("sent again")), [false, ...Array(7).fill(true)]);
  assert.ok(tries.slice(1).every((step) => step.includes("dropped")));
  assert.match(steps.join("\n"), /post SEND 64 B[^]*LINK_DOWN: link node-a:switch is down[^]*completion RETRY_EXC_ERR/);

  await page.keyboard.press("Escape");
  await page.locator("#detail").waitFor({ state: "hidden" });
  await press(page, "Remove");
  await page.getByText("No fault is in force.").waitFor();
  assert.deepEqual(await faults(cluster), []);
  assert.deepEqual(foreign, []);
});

test("a node shows its program, QP, region and counters, and the QP its rings", async () => {
  const cluster = await rig.up();
  await rig.pingpong(cluster, "-e -s 512 -n 1000000000");
  const page = await rig.open(cluster.url);

  await page.getByRole("link", { name: /^Node node-a, mlx4 · ACTIVE/ }).click();
  await page.getByRole("cell", { name: /^ibv_rc_pingpong \(pid/ }).waitFor();
  assert.match(await page.locator("#detail").innerText(), /RC\s+RTS\s+node-b QP \d+[^]*512\s+LOCAL_WRITE[^]*port_xmit_packets/);
  await page.getByRole("link", { name: /^QP \d+$/ }).click();
  await page.locator(".entry summary", { hasText: "SEND" }).first().click();

  assert.match(await page.locator(".entry[open]").innerText(), /[0-9a-f]{8} [0-9a-f]{8}[^]*=512/);
});

test("a finding of the checker has its stacks, and the ladder of the QP that it names", async () => {
  const cluster = await rig.up("--check");
  await (await rig.pingpong(cluster, "-e -s 64 -n 3")).ended;
  const page = await rig.open(cluster.url);

  // The program sends from the buffer that it also receives into.
  await page.locator(".findings a", { hasText: /on node-b .* the SEND with wr_id/ }).first().click();

  await page.locator(".explanation", { hasText: /posted at .*ibv_rc_pingpong/ }).waitFor();
  await page.locator(".ladder .near.focus", { hasText: "TARGETS_OVERLAP" }).waitFor();
  assert.match(await page.locator(".ladder").innerText(), /node-b QP \d+[^]*node-a QP \d+[^]*RC_SEND_ONLY/);
});

test("the form adds the fault that its command would, and says what is wrong with a bad one", async () => {
  const cluster = await rig.up();
  const page = await rig.open(cluster.url);
  await page.getByText("Add a fault").click();
  await page.getByLabel("Action").selectOption("delay");
  await page.getByLabel("Delay", { exact: true }).fill("5ms");
  await page.getByLabel("To", { exact: true }).fill("<b>x</b>");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("there is no node or switch '<b>x</b>'").waitFor();

  await page.getByLabel("To", { exact: true }).fill("node-b");
  const line = await page.locator("#add-fault .command").innerText();
  await page.keyboard.press("Enter");
  await page.locator("#faults").getByText("delay-1", { exact: true }).waitFor();
  assert.equal((await rig.start(line.replace("verbsim ", "")).ended).status, 0);

  const [byPage, byCommand] = await faults(cluster);
  assert.match(byPage.description, /to node-b/);
  assert.equal(byPage.description, byCommand.description);
});

test("a hidden tab asks nothing, and the page outlives its fabric", async () => {
  const fabric = "fabric --port 0 --link-port 0 --http-port 17472";
  const first = rig.start(fabric);
  await first.printed(/ready/);
  const page = await rig.open("about:blank");
  await page.clock.install();
  await page.goto("http://127.0.0.1:17472/");
  await page.getByText("No node has joined").waitFor();
  const hide = (hidden) => page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

  await hide(true);
  const asked = await page.evaluateHandle(() => {
    const calls = [];
    const real = fetch;
    window.fetch = (...request) => calls.push(request) && real(...request);
    return calls;
  });
  await page.clock.runFor("10:00");
  assert.equal(await asked.evaluate((calls) => calls.length), 0);
  await hide(false);
  await until(() => asked.evaluate((calls) => calls.length > 0));

  await first.stop();
  await page.getByRole("alert").getByText("The fabric does not answer. This is how it was at").waitFor();
  await rig.start(fabric).printed(/ready/);
  await page.getByText("Live", { exact: true }).waitFor();
});

test("hundreds of hosts are grouped under their switches, and fit a phone", async () => {
  const leaves = Array.from({ length: 30 }, (_, leaf) => `leaf-${leaf}`);
  const spines = Array.from({ length: 8 }, (_, spine) => `spine-${spine}`);
  const hosts = Array.from({ length: 600 }, (_, host) => `host-${host}`);
  const links = [...hosts.map((host, index) => [host, leaves[Math.floor(index / 20)]]), ...leaves.flatMap((leaf) => spines.map((spine) => [leaf, spine]))];
  writeFileSync(path.join(rig.folder, "big.yaml"), JSON.stringify({ version: 1, switches: [...leaves, ...spines], hosts, links }));
  const [, address] = await rig.start("fabric --port 0 --link-port 0 --http-port 0 --config big.yaml").printed(/http=(\S+)\nready/);
  const page = await rig.open(`http://${address}/`, { viewport: { width: 390, height: 800 } });
  await page.locator(".square").first().waitFor();

  const boxes = await page.locator(".square rect, .switch rect").evaluateAll((rects) => rects.map((rect) => rect.getBoundingClientRect().toJSON()));
  assert.equal(boxes.length, 638);
  assert.ok(boxes.every((box) => box.left >= 0 && box.right <= 390 && box.width >= 8));
  assert.ok(boxes.every((a, index) => boxes.slice(0, index).every((b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top)));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

  await page.getByLabel("Find a node").fill("leaf-29");
  await page.keyboard.press("Enter");
  await page.locator("#detail").getByRole("link", { name: "host-599", exact: true }).click();
  await page.getByRole("heading", { name: "Node host-599" }).waitFor();
});
