import { type FormEvent, type ReactNode, useEffect, useState } from "react";
import { errorMessage } from "../../src/base/errors";
import { api, loggedIn } from "../data/api";
import { Button } from "../ui/button";
import { Field, Input } from "../ui/field";
import { Notice } from "../ui/layout";
import styles from "./login.module.css";
import { Logo } from "./logo";

/** Stands in for whatever address was asked for, so a deep link survives the login. */
export function Login(): ReactNode {
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);
  // The cookie can outlive the browser's storage.
  useEffect(() => {
    const ended = new AbortController();
    api.call("GET /api/login", { signal: ended.signal }).then(
      (login) => login.loggedIn && loggedIn.set(true),
      () => null,
    );
    return () => ended.abort();
  }, []);

  async function submit(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const password = String(new FormData(event.currentTarget).get("password"));
    setBusy(true);
    try {
      await api.call("POST /api/login", { body: { password } });
      loggedIn.set(true);
    } catch (cause) {
      setError(errorMessage(cause));
      setBusy(false);
    }
  }

  return (
    <main className={styles.login}>
      <form onSubmit={submit}>
        <h1>
          <Logo size={26} />
          Shepherd
        </h1>
        <Field label="Password">
          <Input name="password" type="password" autoComplete="current-password" required autoFocus />
        </Field>
        {error && <Notice tone="danger">{error}</Notice>}
        <Button type="submit" variant="primary" disabled={busy}>
          Log in
        </Button>
        <p>
          The server printed the password when it first started. For a new one, run <code>shepherd password</code> on
          its machine.
        </p>
      </form>
    </main>
  );
}
