// The token, TLS, and other web sites in the same browser. The browser resolves every name under .test to loopback.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, beforeEach, test } from "node:test";
import { Rig } from "./rig.js";

let rig;

beforeEach(() => (rig = new Rig()));

afterEach(() => rig.close());

test("a wrong token is refused and the right one opens the page, over TLS only", async () => {
  execFileSync("openssl", "req -x509 -newkey rsa:2048 -nodes -subj /CN=v -addext subjectAltName=DNS:v -keyout key -out crt".split(" "), { cwd: rig.folder, stdio: "ignore" });
  const cluster = await rig.up("--tls-cert crt --tls-key key", { VERBSIM_TOKEN: "open-sesame" });
  const printed = await rig.start("ui --tls-ca crt --tls-server-name v", [], cluster.variables).ended;
  assert.equal(printed.out, `${cluster.url}\n`);
  assert.match(cluster.url, /^https:/);
  const page = await rig.open(cluster.url, { ignoreHTTPSErrors: true });

  await page.getByLabel("Token").fill("guess");
  await page.keyboard.press("Enter");
  await page.getByText("The fabric has another token").waitFor();
  assert.doesNotMatch(await page.content(), /node-a/);
  await page.getByLabel("Token").fill("open-sesame");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: /^Node node-a/ }).waitFor();

  const plain = cluster.url.replace("https:", "http:");
  assert.equal((await fetch(`${plain}api/overview`, { headers: { authorization: "Bearer open-sesame" } })).status, 403);
  for (const probe of ["healthz", "readyz", "metrics"]) {
    assert.equal((await fetch(plain + probe)).status, 200);
  }
  assert.doesNotMatch(cluster.server.out + cluster.server.err, /open-sesame/);
  assert.deepEqual(rig.errors, []);
});

test("with no token, another site can neither read nor change anything", async (context) => {
  const cluster = await rig.up();
  const add = `${cluster.url}api/add-fault?words=drop`;
  const site = createServer((_, response) => response.setHeader("content-type", "text/html")
    .end(`<iframe src="${cluster.url}"></iframe><form method="post" action="${add}"><button>Send</button></form>`));
  context.after(() => site.close());
  await once(site.listen(0, "127.0.0.1"), "listening");

  // The second differs from the page only by its port.
  for (const host of ["other.test", "127.0.0.1"]) {
    const page = await rig.open(`http://${host}:${site.address().port}/`);
    const read = await page.evaluate(async ([overview, change]) => {
      const tries = await Promise.allSettled([
        fetch(overview),
        fetch(overview, { mode: "no-cors" }),
        fetch(change, { method: "POST", mode: "no-cors" }),
        fetch(change, { method: "POST", headers: { "verbsim-page": "1" } }),
      ]);
      return Promise.all(tries.map((attempt) => attempt.value?.text() ?? ""));
    }, [`${cluster.url}api/overview`, add]);
    assert.deepEqual(read, ["", "", "", ""]);
    assert.equal(await page.frames()[1].locator("#topology").count(), 0);
    const [answer] = await Promise.all([page.waitForResponse(add), page.getByRole("button").click()]);
    assert.equal(answer.status(), 403);
  }

  // After DNS rebinding, the other site's name leads to the fabric, and its scripts count as the page's own.
  const rebound = await rig.open(`${cluster.url.replace("127.0.0.1", "other.test")}healthz`);
  const statuses = await rebound.evaluate(() => Promise.all([
    fetch("/api/overview"),
    fetch("/api/add-fault?words=drop", { method: "POST", headers: { "verbsim-page": "1" } }),
  ].map(async (answer) => (await answer).status)));
  assert.deepEqual(statuses, [403, 403]);

  assert.deepEqual((await (await fetch(`${cluster.url}api/overview`)).json()).faults, []);
  assert.equal((await fetch(add, { method: "POST", headers: { "verbsim-page": "1" } })).status, 200);
});
