// Makes docs/page.png: ibv_rc_pingpong on a leaf-spine fabric, after a link has been cut from the page.

import { writeFileSync } from "node:fs";
import path from "node:path";
import { Rig } from "./rig.js";

const FABRIC = `
version: 1
defaults: {rate: 100Gbps}
switches: [leaf-1, leaf-2, spine-1, spine-2]
hosts: [node-a, node-b, {name: node-c, device: hns}, {name: node-d, device: hns}]
links:
  - [node-a, leaf-1]
  - [node-c, leaf-1]
  - [node-b, leaf-2]
  - [node-d, leaf-2]
  - [leaf-1, spine-1]
  - [leaf-1, spine-2]
  - [leaf-2, spine-1]
  - [leaf-2, spine-2]
`;

const rig = new Rig();
try {
  writeFileSync(path.join(rig.folder, "fabric.yaml"), FABRIC);
  // The network is its own, so the usual port is free, and the commands on the page need no --fabric.
  const cluster = await rig.up("--config fabric.yaml", {}, 7470);
  await rig.pingpong(cluster, "-e -n 1000000000", "node-c", "node-d");
  await rig.pingpong(cluster, "-e -s 512 -n 1000000000");
  const page = await rig.open(`${cluster.url}#/link/node-b:leaf-2`, { viewport: { width: 1280, height: 800 } });
  await page.getByRole("button", { name: "Cut this link" }).click();
  await page.locator("#findings").getByText("RETRIES_EXHAUSTED").first().click();
  await page.locator(".ladder").waitFor();
  await page.getByText("Add a fault").click();
  await page.getByText("Done:").waitFor({ state: "hidden" });
  await page.mouse.move(0, 0);
  await page.screenshot({ path: path.resolve(import.meta.dirname, "../../../../docs/page.png"), fullPage: true });
} finally {
  await rig.close();
}
