import { expect, test } from "bun:test";
import { brokerAddress } from "../../src/fleet/address";
import { openLink } from "../../src/fleet/broker";
import { Leases } from "../../src/fleet/leases";
import { hostOnGitHub } from "../support/github/git";
import { addIssue } from "../support/github/issues";
import { startGitHub } from "../support/github/server";
import { startHerd } from "../support/herd";
import { NATS_SERVER, startBroker } from "../support/nats";
import { trainHelpers } from "../support/train";
import { until } from "../support/until";

test.skipIf(!NATS_SERVER)("the train and the drain wait while another machine holds their lease", async () => {
  await using undo = new AsyncDisposableStack();
  const broker = undo.use(await startBroker(["desk", "rack"]));
  const github = undo.adopt(startGitHub(), (it) => it.stop());
  const env = { ...github.env, ...broker.env("desk") };
  const herd = undo.use(await startHerd({ env }));
  const { api, repo: repoPath } = herd;
  const { configure, riders, trainWhen } = trainHelpers(herd);
  await api.call("PATCH /api/settings", { body: { defaultAgentProvider: "quick" } });
  const { repo } = hostOnGitHub(github, repoPath, { name: "owner/leased", ci: () => [{ name: "test" }] });

  const link = await openLink(brokerAddress(broker.env("rack").SHEPHERD_NATS_URL, null, null), "rack");
  undo.defer(() => link.nats.close());
  const projectOf = async () => "github.com/owner/leased";
  const rack = new Leases({ link: () => link, projectOf, now: Date.now, keeps: () => true });
  const renewing = setInterval(() => void rack.renew(), 1000);
  undo.defer(() => clearInterval(renewing));
  expect([await rack.ask("train", ""), await rack.ask("drain", "")]).toEqual([null, null]);

  const [rider] = await riders(repoPath, [{ one: "1\n" }]);
  addIssue(repo, { labels: ["shepherd:auto"] });
  await configure(repoPath, { autoMergeEnabled: true, autoDrainEnabled: true });
  await trainWhen(repoPath, ({ detail }) => detail?.includes("rack holds this project's train"));
  await until("the drain waits", async () => (await api.call("GET /api/drain"))[0]?.detail?.includes("rack holds"));
  expect(await api.call("GET /api/sessions")).toMatchObject([{ id: rider.id }]);

  await rack.release(() => true);
  await herd.when(rider.id, ({ archiveReason }) => archiveReason === "merged");
  await until("the issue starts", async () => (await api.call("GET /api/sessions")).some(({ auto }) => auto));
  expect(await rack.ask("drain", "")).toBe("desk holds this project's drain.");
  await until("the train's lease is free again", async () => (await rack.ask("train", "")) === null);
  await herd.server.terminate();
  expect(await rack.ask("drain", "")).toBeNull();
});
