import type { ReactNode } from "react";
import type { Json, UiNode, UiView } from "../../src/upkeep/plugins/api";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { Badge, EmptyState, Notice, Row, Section, Stack } from "../ui/layout";
import { toast, useAttempt } from "../ui/toast";
import { Item, Items, Note } from "./item";

const MAX_TOAST_CHARACTERS = 200;

export function Plugins(): ReactNode {
  const { data, error, reload } = useApi("GET /api/plugins", {});
  useServerEvent("plugin:status", reload);
  useServerEvent("plugin:ui", reload);
  if (!data) return error && <Notice tone="danger">{error.message}</Notice>;
  if (data.plugins.length === 0) {
    return (
      <EmptyState title="No plugins">Put a plugin's folder into {data.folder}, and restart the server.</EmptyState>
    );
  }
  return data.plugins.map(({ id, name, version, health, lastError, status, ui, gearItem }, index) => {
    const view = ui as UiView | null;
    const action =
      gearItem?.action.kind === "url" ? (
        <a href={gearItem.action.href} target="_blank" rel="noreferrer">
          {gearItem.label}
        </a>
      ) : (
        gearItem && <Action id={id} label={gearItem.label} route={gearItem.action} />
      );
    return (
      <Section key={index} title={name} note={version} actions={action}>
        <Stack>
          {health !== "ok" && <Notice tone="danger">{lastError}</Notice>}
          {view?.title && <h3>{view.title}</h3>}
          {view ? <Node id={id} node={view.root} /> : status !== null && <Note>{textOf(status as Json)}</Note>}
        </Stack>
      </Section>
    );
  });
}

const textOf = (value: Json = ""): string => (typeof value === "string" ? value : JSON.stringify(value));
const fieldsOf = (value?: Json): Record<string, Json | undefined> => Object(value);

/** A plugin's props can be any JSON, so each is turned into text. */
function Node({ id, node: { type, props = {}, children } }: { id: string; node: UiNode }): ReactNode {
  switch (type) {
    case "stack":
      return (
        <Stack>
          {children?.map((child, index) => (
            <Node key={index} id={id} node={child} />
          ))}
        </Stack>
      );
    case "text":
      return <p>{textOf(props.value)}</p>;
    case "badge":
      return (
        <Row>
          <Badge>{textOf(props.label)}</Badge>
        </Row>
      );
    case "callout":
      return <Notice>{textOf(props.text)}</Notice>;
    case "meter":
      return (
        <label>
          {textOf(props.label)} <meter value={Number(props.value) || 0} max={Number(props.max) || 100} />
        </label>
      );
    case "key-value":
      return (
        <Items>
          {(Array.isArray(props.pairs) ? props.pairs : []).map(fieldsOf).map(({ key, value }, index) => (
            <Item key={index} title={textOf(key)}>
              {textOf(value)}
            </Item>
          ))}
        </Items>
      );
    case "action-button":
      return (
        <Row>
          <Action id={id} label={textOf(props.label)} route={props.route} />
        </Row>
      );
    default:
      return <Note>There is no node of the type {type}.</Note>;
  }
}

function Action({ id, label, route }: { id: string; label: string; route?: Json }): ReactNode {
  const [busy, attempt] = useAttempt();
  const { method = "POST", path } = fieldsOf(route);
  async function call(): Promise<void> {
    const response = await fetch(`/api/plugins/${id}/${textOf(path).replace(/^\//, "")}`, { method: textOf(method) });
    const text = await response.text();
    const said = text.startsWith('{"error":') ? JSON.parse(text).error : text;
    toast(String(said).slice(0, MAX_TOAST_CHARACTERS) || response.statusText, { failed: !response.ok });
  }
  return (
    <Button disabled={busy} onClick={() => attempt(call)}>
      {label}
    </Button>
  );
}
