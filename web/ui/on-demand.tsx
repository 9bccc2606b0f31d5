import { type ComponentType, type ReactNode, useEffect, useState } from "react";

/** Like `lazy`, without Suspense, which holds loaded content back for 300 ms. A failure reaches the crash boundary. */
export function onDemand<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  let loaded: ComponentType<Props> | undefined;
  return function OnDemand(props: Props): ReactNode {
    const [outcome, setOutcome] = useState<{ Loaded?: ComponentType<Props>; error?: unknown }>({ Loaded: loaded });
    useEffect(() => {
      load().then(
        (component) => {
          loaded = component;
          setOutcome({ Loaded: component });
        },
        (error: unknown) => setOutcome({ error }),
      );
    }, []);
    if (outcome.error) throw outcome.error;
    return outcome.Loaded && <outcome.Loaded {...props} />;
  };
}
