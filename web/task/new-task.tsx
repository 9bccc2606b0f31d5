import { Plus, SquareTerminal, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { errorMessage } from "../../src/base/errors";
import type { SandboxProfile } from "../../src/herd/wire";
import { ProfilePicker } from "../confinement/profile-picker";
import { api } from "../data/api";
import { useStored } from "../data/cell";
import { sessionPath } from "../data/format";
import { useApi } from "../data/use-api";
import { MachinePicker, toastSent, type Where } from "../fleet/machine-picker";
import { type Outgoing, useDraft } from "../prompt/draft";
import { PromptEditor } from "../prompt/prompt-editor";
import { Button, IconButton } from "../ui/button";
import { Dialog } from "../ui/dialog";
import { Field, Select } from "../ui/field";
import { Keys } from "../ui/figures";
import { Fold } from "../ui/fold";
import { Notice, Spacer } from "../ui/layout";
import { toast } from "../ui/toast";
import { StartPicker, type When } from "../usage/start-picker";
import { AgentPicker, type Choice, DEFAULT_CHOICE, settle } from "./agent-picker";
import styles from "./new-task.module.css";
import { RepoPicker } from "./repo-picker";

const MAX_VARIANTS = 8;

interface Form extends When, Where {
  repoPath: string;
  /** Empty for the default branch. */
  branch: string;
  takeOver: boolean;
  choices: Choice[];
  /** Left out, it follows the repository. */
  planGateEnabled?: boolean;
  autopilotEnabled?: boolean;
  sandboxProfile?: SandboxProfile;
}

const OVERRIDES = [
  ["planGateEnabled", "Plan gate"],
  ["autopilotEnabled", "Autopilot"],
] as const;

/** What most tasks leave as it is, and the form folds away. */
const OPTIONS = ["planGateEnabled", "autopilotEnabled", "sandboxProfile", "force", "afterSession"] as const;

const BLANK: Form = { repoPath: "", branch: "", takeOver: false, choices: [DEFAULT_CHOICE] };

function toastHeld(count: number): void {
  const text = `${count === 1 ? "The task is" : `${count} tries are`} held, to start later.`;
  toast(text, { action: { title: "Show", run: () => navigate("/usage") } });
}

/** Starts the task, and says so with a way to it. The operator stays where they are, free to start the next. */
async function start(
  {
    repoPath,
    branch,
    takeOver,
    choices,
    planGateEnabled,
    autopilotEnabled,
    sandboxProfile,
    force,
    afterSession,
    target,
    requirements,
  }: Form,
  { text, images, headers }: Outgoing,
): Promise<void> {
  const task = {
    repoPath,
    prompt: text,
    images,
    planGateEnabled,
    autopilotEnabled,
    sandboxProfile,
    force,
    afterSession,
    target,
    requirements,
    ...(branch && (takeOver ? { branch } : { baseBranch: branch })),
  };
  const variants = choices.map((choice) => Object.fromEntries(Object.entries(choice).filter(([, value]) => value)));
  if (variants.length === 1) {
    const session = await api.call("POST /api/sessions", { body: { ...task, ...variants[0] }, headers });
    if ("held" in session) return session.host ? toastSent(session) : toastHeld(1);
    return toast(`Started ${session.desig}.`, { action: { title: "Open", run: () => navigate(sessionPath(session)) } });
  }
  const { sessions, held, errors } = await api.call("POST /api/sessions/variants", {
    body: { ...task, variants },
    headers,
  });
  const compare = { title: "Compare", run: () => navigate(`/compare/${sessions[0]?.variantGroup}`) };
  if (held.length > 0) toastHeld(held.length);
  if (sessions.length > 0)
    toast(`Started ${sessions.map((session) => session.desig).join(", ")}.`, { action: compare });
  for (const { variant, error } of errors) toast(`Try ${variant + 1} did not start: ${error}`, { failed: true });
}

export function NewTask({ close }: { close(): void }): ReactNode {
  const draft = useDraft("new-task");
  const [stored, setStored] = useStored("new-task", BLANK);
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);
  const chosen = OPTIONS.filter((key) => stored[key] !== undefined).length;
  const [hadOptions] = useState(chosen > 0);

  const found = useApi("GET /api/repos", {});
  const installed = useApi("GET /api/agents", {});
  const repos = found.data?.repos;
  const agents = installed.data ?? [];
  const repoPath = (repos?.find(({ path }) => path === stored.repoPath) ?? repos?.[0])?.path ?? "";
  const branches = useApi("GET /api/branches", repoPath ? { query: { repo: repoPath } } : null);
  const others = branches.data?.branches.filter(({ name }) => name !== branches.data?.default) ?? [];
  const branch = others.some(({ name }) => name === stored.branch) ? stored.branch : "";
  const choices = stored.choices.map((choice) => settle(agents, choice));
  const canTakeOver = branch !== "" && choices.length === 1;
  const form: Form = { ...stored, repoPath, branch, takeOver: stored.takeOver && canTakeOver, choices };
  const provider = choices[0]?.agentProvider;
  const ready = Boolean(branches.data && provider) && !busy;
  const problem = error ?? (found.error ?? installed.error ?? branches.error)?.message;

  const change = (fields: Partial<Form>): void => setStored({ ...stored, ...fields });

  async function run(work: () => Promise<void>): Promise<void> {
    setBusy(true);
    setError(undefined);
    await work().then(close, (cause: unknown) => setError(errorMessage(cause)));
    setBusy(false);
  }

  async function submit(): Promise<void> {
    await draft.send((outgoing) => start(form, outgoing));
    setStored({ ...BLANK, repoPath, choices: choices.slice(0, 1) });
  }

  async function openShell(): Promise<void> {
    const shell = await api.call("POST /api/sessions", { body: { repoPath, terminal: true } });
    if (!("held" in shell)) navigate(sessionPath(shell));
  }

  return (
    <Dialog title="New task" size="large" onClose={close}>
      <PromptEditor
        kind="task"
        draft={draft}
        label="Prompt"
        placeholder="What should the agent do? Type / for your commands; paste or drop images."
        commands={repoPath && provider ? { repo: repoPath, provider } : null}
        onSubmit={() => ready && run(submit)}
      />
      <div className={styles.fields}>
        <RepoPicker repos={repos ?? []} value={repoPath} onChange={(path) => change({ repoPath: path, branch: "" })} />
        <Field label="Branch">
          <Select value={branch} onChange={(event) => change({ branch: event.target.value })}>
            <option value="">{branches.data?.default}</option>
            {others.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        </Field>
        <Field label="Work on">
          <Select
            value={form.takeOver ? "same" : "new"}
            disabled={!canTakeOver}
            onChange={(event) => change({ takeOver: event.target.value === "same" })}
          >
            <option value="new">A new branch from it</option>
            <option value="same">That branch (take over)</option>
          </Select>
        </Field>
      </div>
      {choices.map((choice, index) => (
        <div key={index} className={styles.agent}>
          <AgentPicker
            agents={agents}
            choice={choice}
            variant={choices.length > 1 ? index + 1 : undefined}
            onChange={(next) => change({ choices: choices.with(index, next) })}
          />
          {choices.length > 1 && (
            <IconButton
              icon={X}
              label={`Remove try ${index + 1}`}
              onClick={() => change({ choices: choices.toSpliced(index, 1) })}
            />
          )}
        </div>
      ))}
      <div className={styles.options}>
        <MachinePicker value={form} onChange={change} />
      </div>
      <Fold
        title="Options"
        note={chosen > 0 ? `${chosen} set` : "Plan gate, autopilot, sandbox, start"}
        open={hadOptions}
      >
        <div className={styles.options}>
          {OVERRIDES.map(([key, label]) => (
            <Field key={key} label={label}>
              <Select
                value={String(form[key] ?? "")}
                onChange={({ target: { value } }) => change({ [key]: value ? value === "true" : undefined })}
              >
                <option value="">As the repository</option>
                <option value="true">On</option>
                <option value="false">Off</option>
              </Select>
            </Field>
          ))}
          <ProfilePicker
            repoPath={repoPath}
            value={form.sandboxProfile}
            onChange={(sandboxProfile) => change({ sandboxProfile })}
          />
          <StartPicker value={form} onChange={change} />
        </div>
      </Fold>
      {repos?.length === 0 && (
        <Notice>
          <p>
            No git repository was found below the root folder. Clone one there, or{" "}
            <Link href="/settings" onClick={close}>
              choose another root
            </Link>
            .
          </p>
        </Notice>
      )}
      {installed.data && !provider && (
        <Notice>
          No agent is installed. Put <code>claude</code> or <code>codex</code> on the server's PATH, and log in to it.
        </Notice>
      )}
      {problem && <Notice tone="danger">{problem}</Notice>}
      <div className={styles.actions}>
        <Button
          variant="quiet"
          icon={Plus}
          disabled={choices.length >= MAX_VARIANTS || form.takeOver}
          onClick={() => change({ choices: [...choices, ...choices.slice(-1)] })}
        >
          Try {choices.length + 1} ways
        </Button>
        <Button variant="quiet" icon={SquareTerminal} disabled={!repoPath || busy} onClick={() => run(openShell)}>
          Open a shell
        </Button>
        <Spacer />
        <Button variant="primary" disabled={!ready || !draft.ready} onClick={() => run(submit)}>
          {choices.length > 1 ? `Start ${choices.length} tries` : "Start task"}
          <span aria-hidden>
            <Keys keys="mod+enter" />
          </span>
        </Button>
      </div>
    </Dialog>
  );
}
