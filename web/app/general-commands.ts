import { Diamond, Keyboard, KeyRound, LogOut, OctagonPause, Play, Plus, SunMoon } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { sessionPath } from "../data/format";
import { herd } from "../data/connection";
import { theme, themeChoice } from "../design/theme";
import { haltAll, reviveAll } from "../herd/actions";
import { needsYou } from "../herd/arrange";
import { openNewTask } from "../task/open";
import { toast } from "../ui/toast";
import { useCommands } from "./commands";
import { logOut } from "./log-out";
import { openPalette, openShortcuts } from "./palette";
import { views } from "./views";

function nextWaiting(): void {
  const paths = herd
    .list()
    .filter(needsYou)
    .map((listing) => sessionPath(listing));
  const at = paths.findIndex((path) => `${location.pathname}/`.startsWith(`${path}/`));
  const next = paths[(at + 1) % paths.length];
  if (next) navigate(next);
  else toast("Nothing needs you.");
}

export function useGeneralCommands(): void {
  useCommands("General", [
    { title: "New task", icon: Plus, keys: "n", run: openNewTask },
    { title: "Command palette", keys: "mod+k", keyOnly: true, run: openPalette },
    { title: "Halt all agents", icon: OctagonPause, run: haltAll },
    { title: "Revive all stranded sessions", icon: Play, run: reviveAll },
    { title: "Switch theme", icon: SunMoon, run: () => themeChoice.set(theme.get() === "dark" ? "light" : "dark") },
    { title: "Keyboard shortcuts", icon: Keyboard, keys: "?", run: openShortcuts },
    { title: "Log out", icon: LogOut, run: logOut },
  ]);
  useCommands("Go to", [
    { title: "The next session that needs you", icon: Diamond, keys: "g n", run: nextWaiting },
    ...views.flatMap(({ navigation: entry }) =>
      entry ? [{ title: entry.label, icon: entry.icon, keys: entry.keys, run: () => navigate(entry.href) }] : [],
    ),
    { title: "Access tokens", icon: KeyRound, run: () => navigate("/settings/access") },
  ]);
}
