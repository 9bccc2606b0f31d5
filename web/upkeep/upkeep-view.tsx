import type { ReactNode } from "react";
import { useParams, useSearchParams } from "wouter";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { RepoPicker } from "../task/repo-picker";
import { EmptyState, Page, Stack } from "../ui/layout";
import { Tabs } from "../ui/tabs";
import { Delivery } from "./delivery";
import { Docs } from "./docs";
import { Learnings } from "./learnings";
import { Plugins } from "./plugins";
import { Readiness } from "./readiness";

const TABS = { delivery: "Delivery", learnings: "Learnings", readiness: "Readiness", docs: "Docs", plugins: "Plugins" };
const OF_A_REPO = ["learnings", "readiness", "docs"];

export function UpkeepView(): ReactNode {
  const { tab = "delivery" } = useParams();
  const [params, setParams] = useSearchParams();
  const repos = useApi("GET /api/repos", {}).data?.repos;
  const pending = useApi("GET /api/learnings/pending", {});
  useServerEvent("learnings:update", pending.reload);
  const chosen = params.get("repo");
  const repo = chosen ?? repos?.[0]?.path;
  const tabs = Object.entries(TABS).map(([name, label]) => ({
    href: `/upkeep/${name}${chosen ? `?${params}` : ""}`,
    label,
    current: name === tab,
    count: (name === "learnings" && pending.data?.length) || undefined,
  }));
  const isOfRepo = OF_A_REPO.includes(tab);
  return (
    <Page title="Upkeep" toolbar={<Tabs label="Upkeep" tabs={tabs} />}>
      {!isOfRepo && (tab === "plugins" ? <Plugins /> : <Delivery />)}
      {isOfRepo && repos && !repo && <EmptyState title="No repository was found below the root" />}
      {isOfRepo && repos && repo && (
        <Stack gap={4}>
          <RepoPicker repos={[...repos, { path: repo }]} value={repo} onChange={(path) => setParams({ repo: path })} />
          {tab === "learnings" && <Learnings repo={repo} pending={pending.data ?? []} />}
          {tab === "readiness" && <Readiness repo={repo} />}
          {tab === "docs" && <Docs repo={repo} />}
        </Stack>
      )}
    </Page>
  );
}
