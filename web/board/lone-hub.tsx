// The page of `shepherd hub`: the board, behind a token that stays in this browser.
import { type FormEvent, type ReactNode, useMemo, useState } from "react";
import { errorMessage } from "../../src/base/errors";
import loginStyles from "../app/login.module.css";
import { Logo } from "../app/logo";
import { useStored } from "../data/cell";
import { Button } from "../ui/button";
import { DialogOutlet } from "../ui/dialog";
import { Field, Input } from "../ui/field";
import { Notice } from "../ui/layout";
import { Toasts } from "../ui/toast";
import { Board } from "./board";
import styles from "./board.module.css";
import { ask, HubContext, type HubLink } from "./hub";

export function LoneHub(): ReactNode {
  const [token, setToken] = useStored("hub-token", "");
  const link = useMemo(
    (): HubLink => ({ url: location.origin, token, refused: () => setToken("") }),
    [token, setToken],
  );
  if (!token) return <Login link={link} accept={setToken} />;
  return (
    <div className={styles.frame}>
      <header>
        <Logo size={18} />
        <strong>Shepherd hub</strong>
        <Button variant="quiet" className={styles.end} onClick={link.refused}>
          Log out
        </Button>
      </header>
      <main>
        <HubContext value={link}>
          <Board />
        </HubContext>
      </main>
      <DialogOutlet />
      <Toasts />
    </div>
  );
}

function Login({ link, accept }: { link: HubLink; accept(token: string): void }): ReactNode {
  const [error, setError] = useState<string>();
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const token = String(new FormData(event.currentTarget).get("token")).trim();
    if (!/^[ -~]+$/.test(token)) return setError("That holds characters that no token has.");
    ask({ ...link, token }, "GET /workspaces").then(
      () => accept(token),
      (cause: unknown) => setError(errorMessage(cause)),
    );
  }
  return (
    <main className={loginStyles.login}>
      <form onSubmit={submit}>
        <h1>
          <Logo size={26} />
          Shepherd hub
        </h1>
        <Field label="Token">
          <Input name="token" type="password" autoComplete="current-password" required autoFocus />
        </Field>
        {error && <Notice tone="danger">{error}</Notice>}
        <Button type="submit" variant="primary">
          Log in
        </Button>
        <p>
          Use the team's token, or one from <code>shepherd hub tokens create</code> on the hub's machine.
        </p>
      </form>
    </main>
  );
}
