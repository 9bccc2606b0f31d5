import { type ReactNode, useEffect } from "react";
import { Link } from "wouter";
import type { Broker, Machine } from "../../src/fleet/wire";
import { api } from "../data/api";
import { plural } from "../data/format";
import { Line, Lines } from "../machine/line";
import { Button } from "../ui/button";
import { Age } from "../ui/figures";
import { Notice, Page, Section } from "../ui/layout";
import { StateGlyph } from "../ui/state-glyph";
import { attempt } from "../ui/toast";
import styles from "./fleet.module.css";
import { useMachines } from "./use-machines";
import { WaitingTasks } from "./waiting-tasks";

/** Load changes all the time, so no event tells of it. */
const REFRESH_MS = 3000;

const PLATFORMS: Record<string, string> = { linux: "Linux", macos: "macOS", windows: "Windows" };

export function MachinesView(): ReactNode {
  const { data, error, reload } = useMachines();
  useEffect(() => {
    const timer = setInterval(() => document.hidden || reload(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [reload]);
  const machines = data?.machines ?? [];
  const connected = machines.filter(({ connection }) => connection.state === "connected").length;
  return (
    <Page title="All machines" width="narrow">
      {error && <Notice tone="danger">{error.message}</Notice>}
      {data && <BrokerNotice broker={data.broker} />}
      <WaitingTasks />
      <Section title="Fleet" note={data?.broker && `${connected} of ${machines.length} connected`}>
        <Lines empty="Reading…">
          {machines.map((machine) => (
            <MachineLine key={machine.instanceId} machine={machine} />
          ))}
        </Lines>
      </Section>
    </Page>
  );
}

function BrokerNotice({ broker }: { broker: Broker | null }): ReactNode {
  if (broker?.state === "connected") return null;
  if (!broker) {
    return (
      <Notice>
        <p>
          This machine works alone. To share tasks with others, run <code>shepherd machines broker-config</code> with
          their names, and give each server its <code>SHEPHERD_NATS_URL</code>.
        </p>
      </Notice>
    );
  }
  return (
    <Notice tone="attention">
      The broker at {broker.server} is not connected{broker.problem ? `: ${broker.problem.replace(/\.$/, "")}` : ""}.
      Sessions on this machine carry on.
    </Notice>
  );
}

function MachineLine({ machine }: { machine: Machine }): ReactNode {
  const { name, local, platform, connection, capabilities, projects, sessions, working, leases, usage } = machine;
  const isConnected = connection.state === "connected";
  const forget = (): unknown => attempt(() => api.call("DELETE /api/machines/:name", { params: { name } }));
  const count = plural(sessions, "session");
  const figures = [
    `${working} working`,
    `load ${machine.loadAverage} on ${plural(machine.cores, "core")}`,
    ...Object.entries(usage).map(([agent, percent]) => `${agent} ${Math.round(percent)}% used`),
  ];
  return (
    <Line
      glyph={<StateGlyph kind={isConnected ? (working > 0 ? "working" : "idle") : "unknown"} />}
      label={name}
      action={
        !isConnected && (
          <Button aria-label={`Forget ${name}`} title="It is listed again if it connects" onClick={forget}>
            Forget
          </Button>
        )
      }
    >
      <p className={styles.state}>
        {local ? "This machine" : isConnected ? "Connected" : "Disconnected"}
        {!isConnected && (
          <>
            {", last seen "}
            <Age at={connection.since} ago />
          </>
        )}
        {` · ${PLATFORMS[platform] ?? platform}`}
      </p>
      <p>
        {local || sessions === 0 ? count : <Link href={`/?q=@${name}`}>{count}</Link>}
        {isConnected && ` · ${figures.join(" · ")}`}
      </p>
      {isConnected &&
        leases.map(({ kind, project }) => <p key={kind + project}>{`Holds the ${kind} of ${project}`}</p>)}
      <details className={styles.more}>
        <summary>{`${plural(projects.length, "project")}, ${capabilities.length} capabilities`}</summary>
        <ul>
          <li>{capabilities.join(", ")}</li>
          {projects.map((project) => (
            <li key={project} className="mono">
              {project}
            </li>
          ))}
          <li>Shepherd {machine.version}</li>
        </ul>
      </details>
    </Line>
  );
}
