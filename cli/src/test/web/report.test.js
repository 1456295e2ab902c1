// The reports of run, hunt and flows, opened from a file with no network.

import assert from "node:assert/strict";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { Rig } from "./rig.js";

const PINGPONG = "ibv_rc_pingpong -e -g 0 -s 64 -n 20";

let rig;

beforeEach(() => (rig = new Rig()));

afterEach(async () => {
  await rig.close();
  assert.deepEqual(rig.errors, []);
});

/** The report is taken away from the files beside it. */
async function reportOf(status, words, further = []) {
  const outcome = await rig.start(`${words} --out out`, further).ended;
  assert.equal(outcome.status, status, outcome.err);
  const alone = path.join(rig.folder, "alone.html");
  copyFileSync(path.join(rig.folder, "out/report.html"), alone);
  rmSync(path.join(rig.folder, "out"), { recursive: true });
  return rig.open(pathToFileURL(alone).href, { offline: true });
}

function pair(comment = "") {
  return ["--server", "node-a", PINGPONG, "--on", "node-b", `${PINGPONG} node-a ${comment}`];
}

test("a failed run opens at its failure, and its text stays text", async () => {
  const markup = "# </script><img id=planted src=x> <!--";
  const page = await reportOf(1, "run", ["--fault", "drop --from node-b --opcode SEND --start-packets 3", ...pair(markup)]);

  await page.getByRole("heading", { name: "The run failed" }).waitFor();
  await page.getByRole("cell", { name: markup }).waitFor();
  assert.equal(await page.locator("#planted").count(), 0);
  await page.locator(".ladder .focus", { hasText: "RETRIES_EXHAUSTED" }).waitFor();
  assert.match(await page.locator(".ladder").innerText(), /FAULT_DROP: fault 'drop-1'[^]*4 more packets sent again, and dropped/);
  assert.match(await page.locator("#faults").innerText(), /drop-1 .*hit 8 of/);
  assert.equal(await page.getByRole("button", { name: /Remove|Add|Cut/ }).count(), 0);

  // The server was still waiting, so its rings are there.
  await page.locator(".ends").getByRole("link", { name: /node-a QP/ }).click();
  await page.locator(".entry").first().waitFor();
});

test("retries whose answers are lost are folded, below the post of their request", async () => {
  const page = await reportOf(1, "run", ["--fault", "drop --from node-a --opcode ACK", ...pair()]);

  await page.locator(".ladder .focus", { hasText: "RETRIES_EXHAUSTED" }).waitFor();
  await page.locator(".ladder .near.post").first().waitFor();
  await page.locator(".ladder .fold", { hasText: "sent again or dropped" }).waitFor();
});

test("a run that passes has the ladders of its ended QPs", async () => {
  const page = await reportOf(0, "run", pair());

  await page.getByRole("heading", { name: "The run passed" }).waitFor();
  await page.getByRole("link", { name: /^Node node-b/ }).click();
  await page.getByRole("link", { name: /^QP \d+$/ }).click();
  await page.getByRole("button", { name: /Show all/ }).click();

  assert.equal(await page.locator(".ladder .near.packet", { hasText: "RC_SEND_ONLY" }).count(), 20);
});

test("a hunt's report has the line that shows the failure again, or says that it found nothing", async () => {
  const found = await reportOf(1, "hunt --runs 1 --shrink-time 1s", ["--fault", "drop --from node-b", ...pair()]);
  await found.locator("#outcome .command", { hasText: "verbsim run --check --seed 1" }).waitFor();
  await found.locator(".ladder .focus").waitFor();
  assert.equal(await found.locator(".findings li", { hasText: "RETRIES_EXHAUSTED" }).count(), 1);

  const nothing = await reportOf(0, "hunt --runs 2", pair());
  await nothing.getByRole("heading", { name: "The hunt found nothing in 2 runs" }).waitFor();
});

test("flows has its plots", async () => {
  const page = await reportOf(0, "flows --pattern incast --hosts 5");

  await page.getByRole("heading", { name: "4 of 4 flows finished" }).waitFor();
  assert.equal(await page.locator(".plot canvas").count(), 5);
  const queues = page.locator("figure", { hasText: "Queue length" });
  await queues.locator(".u-over").hover();
  await queues.locator(".u-legend", { hasText: /switch > 0[\d.]+\sMB/ }).waitFor();
});

test("flows that never finish have their cause", async () => {
  writeFileSync(path.join(rig.folder, "cut.yaml"), JSON.stringify({
    version: 1,
    defaults: { rate: "100Gbps", latency: "1us" },
    switches: ["s"],
    hosts: ["a", "b"],
    links: [["a", "s"], ["b", "s"]],
    faults: [{ action: "drop" }],
  }));
  const page = await reportOf(1, "flows --config cut.yaml --pattern incast --size 10000");

  await page.getByRole("heading", { name: "0 of 1 flow finished" }).waitFor();
  await page.getByText("No flow finished.").waitFor();
  assert.match(await page.locator("#outcome .sentences").innerText(), /drop/);
});
