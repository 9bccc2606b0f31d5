// What commands and the server both know of other machines. It is on the CLI's start path, so it imports nothing.

/** Beside these, each agent of agents.toml is the capability `agent:<its name>`. */
export const CAPABILITIES: string[] = [
  "platform:linux",
  "platform:macos",
  "platform:windows",
  "xcode",
  "sdk:macos",
  "sdk:ios",
  "ios-simulator",
  "android-sdk",
  "agent:claude",
  "agent:codex",
  "sandbox:trusted",
  "sandbox:standard",
  "sandbox:autonomous",
];

/** The parts of `TASK-07@macbook` or `7@macbook`, which is how a session of another machine is named. */
export function remoteDesignation(reference: string): { number: number; machine: string } | null {
  const [, number, machine] = /^(?:task-)?(\d{1,15})@([a-z\d-]+)$/i.exec(reference.trim()) ?? [];
  return machine ? { number: Number(number), machine: machine.toLowerCase() } : null;
}
