// The service managers: where each keeps its unit, what that says, and the commands that act on it.
import { join } from "node:path";
import type { Env } from "../../base/subprocess";

export interface Unit {
  argv: string[];
  env: Record<string, string>;
}

export interface Manager {
  file: string;
  render(unit: Unit): string;
  isRunning: string[];
  /** Tried before `start`, and may fail. */
  unload?: string[];
  start: string[][];
  restart: string[];
  stop: string[];
  /** Keeps the service running while the user is logged out. */
  linger?: string[];
  /** How to read the server's log. */
  logs: string;
}

const UNIT = "shepherd.service";
const LABEL = "dev.shepherd.server";

function systemdWord(text: string): string {
  return JSON.stringify(text.replaceAll("%", "%%"));
}

export function systemd(env: Env): Manager {
  const systemctl = (...args: string[]): string[] => ["systemctl", "--user", ...args];
  return {
    file: join(env.XDG_CONFIG_HOME || join(env.HOME ?? "", ".config"), "systemd/user", UNIT),
    render: (unit) => `# Written by \`shepherd service install\`. Put settings into ~/.shepherd/env.
[Unit]
Description=Shepherd
StartLimitIntervalSec=0

[Service]
ExecStart=${unit.argv.map((word) => systemdWord(word).replaceAll("$", "$$$$")).join(" ")}
${Object.entries(unit.env)
  .map(([name, value]) => `Environment=${systemdWord(`${name}=${value}`)}`)
  .join("\n")}
Restart=always
RestartSec=5
# Agents live in this unit's cgroup. They outlast a restart, and one that runs out of memory takes no other with it.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
`,
    isRunning: systemctl("is-active", "--quiet", UNIT),
    start: [systemctl("daemon-reload"), systemctl("enable", UNIT), systemctl("restart", UNIT)],
    restart: systemctl("restart", UNIT),
    stop: systemctl("disable", "--now", UNIT),
    linger: ["loginctl", "--no-ask-password", "enable-linger"],
    logs: "journalctl --user -u shepherd",
  };
}

export function launchd(env: Env): Manager {
  const [home, domain] = [env.HOME ?? "", `gui/${process.getuid?.()}`];
  const [file, log] = [join(home, "Library/LaunchAgents", `${LABEL}.plist`), join(home, ".shepherd/server.log")];
  const text = (value: string): string => `<string>${Bun.escapeHTML(value)}</string>`;
  const stop = ["launchctl", "bootout", `${domain}/${LABEL}`];
  return {
    file,
    render: (unit) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${text(LABEL)}
  <key>ProgramArguments</key><array>${unit.argv.map(text).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(unit.env)
  .map(([name, value]) => `    <key>${name}</key>${text(value)}`)
  .join("\n")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>StandardOutPath</key>${text(log)}
  <key>StandardErrorPath</key>${text(log)}
</dict>
</plist>
`,
    isRunning: ["launchctl", "print", `${domain}/${LABEL}`],
    unload: stop,
    start: [["launchctl", "bootstrap", domain, file]],
    restart: ["launchctl", "kickstart", "-k", `${domain}/${LABEL}`],
    stop,
    logs: `tail -f ${log}`,
  };
}
