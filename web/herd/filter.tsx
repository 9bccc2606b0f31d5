// The filter lives in the address, so it survives a reload and can be bookmarked.
import { OctagonPause } from "lucide-react";
import type { ReactNode, Ref } from "react";
import { useSearchParams } from "wouter";
import type { Listing } from "../data/herd-store";
import { useIsLive } from "../data/live";
import { Button } from "../ui/button";
import { SearchInput, Select } from "../ui/field";
import { Segmented } from "../ui/tabs";
import { haltAll } from "./actions";
import { needsYou, repoNames } from "./arrange";
import styles from "./filter.module.css";

/** A search reads this much of each prompt; /api/search has the rest. */
const PROMPT_CHARS = 2000;

const inPhase = (phase: Listing["phase"]) => (listing: Listing) =>
  !needsYou(listing) && listing.phase === phase && listing.connection?.state !== "disconnected";

const SHOW: Record<string, { label: string; test(listing: Listing): boolean }> = {
  "": { label: "All", test: () => true },
  waiting: { label: "Needs you", test: needsYou },
  working: { label: "Working", test: inPhase("working") },
  idle: { label: "Idle", test: inPhase("idle") },
};

export type Filter = Record<"q" | "show" | "repo", string>;

export function useFilter(): [Filter, (change: Partial<Filter>) => void] {
  const [params, setParams] = useSearchParams();
  const filter = { q: params.get("q") ?? "", show: params.get("show") ?? "", repo: params.get("repo") ?? "" };
  function change(fields: Partial<Filter>): void {
    const kept = Object.entries({ ...filter, ...fields }).filter(([, value]) => value);
    setParams(kept, { replace: true });
  }
  return [filter, change];
}

export function hasWords(text: string, query: string): boolean {
  const lower = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}

export function matchesText(listing: Omit<Listing, "hold" | "place">, query: string): boolean {
  const { desig, name, branch, repoPath, agentProvider, prompt } = listing;
  const repo = repoPath.split("/").at(-1);
  return !query || hasWords([desig, name, branch, repo, agentProvider, prompt.slice(0, PROMPT_CHARS)].join(" "), query);
}

export function matches(listing: Listing, { q, show, repo }: Filter): boolean {
  return (!repo || listing.repoPath === repo) && (SHOW[show]?.test(listing) ?? true) && matchesText(listing, q);
}

export function FilterBar({
  sessions,
  searchRef,
}: {
  sessions: Listing[];
  searchRef?: Ref<HTMLInputElement>;
}): ReactNode {
  const [filter, setFilter] = useFilter();
  const live = useIsLive();
  const repos = [...repoNames([...sessions.map((session) => session.repoPath), filter.repo].filter(Boolean))];
  const found = sessions.filter((listing) => matches(listing, { ...filter, show: "" }));
  const options = Object.entries(SHOW).map(([value, { label, test }]) => ({
    value,
    label,
    count: live ? found.filter(test).length : undefined,
  }));
  return (
    <div className={styles.bar}>
      <Segmented label="Show" value={filter.show} options={options} onChange={(show) => setFilter({ show })} />
      {sessions.some((session) => session.phase === "working") && (
        <Button variant="quiet" icon={OctagonPause} className="desktop-only" onClick={haltAll}>
          Halt all
        </Button>
      )}
      {(repos.length > 1 || filter.repo) && (
        <div className={styles.repo}>
          <Select
            aria-label="Repository"
            value={filter.repo}
            onChange={(event) => setFilter({ repo: event.target.value })}
          >
            <option value="">All repositories</option>
            {repos
              .sort(([, a], [, b]) => a.localeCompare(b))
              .map(([path, name]) => (
                <option key={path} value={path}>
                  {name}
                </option>
              ))}
          </Select>
        </div>
      )}
      <div className={styles.search}>
        <SearchInput
          ref={searchRef}
          label="Search"
          maxLength={200}
          value={filter.q}
          onChange={(event) => setFilter({ q: event.target.value })}
          onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
        />
      </div>
    </div>
  );
}
