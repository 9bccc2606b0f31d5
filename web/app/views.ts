// Every view of the HUD. A feature adds its own here.
import {
  Archive,
  CalendarClock,
  ChartColumn,
  Gauge,
  Globe,
  LayoutGrid,
  Inbox,
  ListOrdered,
  type LucideIcon,
  Network,
  MessageSquare,
  Radar,
  Rows3,
  Settings2,
  Sprout,
  TrainFront,
} from "lucide-react";
import type { ComponentType } from "react";
import { DoneView } from "../herd/done-view";
import { GridView } from "../herd/grid-view";
import { HerdView } from "../herd/herd-view";
import { onDemand } from "../ui/on-demand";

export interface View {
  /** A wouter pattern; the view reads its parameters with `useParams`. */
  path: string;
  component: ComponentType;
  /** Its entry in the palette, and in the navigation bar: in its `group` under "More", unless `bar` gives it a place of its own. */
  navigation?: {
    href: string;
    label: string;
    icon: LucideIcon;
    keys: string;
    group?: "Work" | "Agents" | "Operation";
    bar?: "always" | "desktop";
  };
  /** On a desktop, the herd is listed beside it. On a phone it has the whole screen, and needs its own way back. */
  focused?: boolean;
}

export const views: View[] = [
  { path: "/", component: HerdView, navigation: { href: "/", label: "Herd", icon: Rows3, keys: "g h", bar: "always" } },
  {
    path: "/grid",
    component: GridView,
    navigation: { href: "/grid", label: "Grid", icon: LayoutGrid, keys: "g g", bar: "always" },
  },
  {
    path: "/done",
    component: DoneView,
    navigation: { href: "/done", label: "Done", icon: Archive, keys: "g d", bar: "always" },
  },
  {
    path: "/up-next",
    component: onDemand(async () => (await import("../intake/up-next-view")).UpNextView),
    navigation: { href: "/up-next", label: "Up Next", icon: ListOrdered, keys: "g x", group: "Work", bar: "desktop" },
  },
  {
    path: "/backlog/:tab?",
    component: onDemand(async () => (await import("../intake/backlog-view")).BacklogView),
    navigation: { href: "/backlog", label: "Backlog", icon: Inbox, keys: "g i", group: "Work" },
  },
  {
    path: "/schedules",
    component: onDemand(async () => (await import("../schedules/schedules-view")).SchedulesView),
    navigation: { href: "/schedules", label: "Schedules", icon: CalendarClock, keys: "g c", group: "Work" },
  },
  {
    path: "/train",
    component: onDemand(async () => (await import("../train/train-view")).TrainView),
    navigation: { href: "/train", label: "Merge train", icon: TrainFront, keys: "g t", group: "Work" },
  },
  {
    path: "/board/:tab?",
    component: onDemand(async () => (await import("../board/board-view")).BoardView),
    navigation: { href: "/board", label: "Board", icon: Radar, keys: "g b", group: "Agents", bar: "desktop" },
  },
  {
    path: "/assistant",
    component: onDemand(async () => (await import("../assistant/assistant-view")).AssistantView),
    navigation: { href: "/assistant", label: "Assistant", icon: MessageSquare, keys: "g a", group: "Agents" },
    focused: true,
  },
  {
    path: "/browser",
    component: onDemand(async () => (await import("../browser/browser-view")).BrowserView),
    navigation: { href: "/browser", label: "Shared Browser", icon: Globe, keys: "g w", group: "Agents" },
  },
  {
    path: "/usage",
    component: onDemand(async () => (await import("../usage/usage-view")).UsageView),
    navigation: { href: "/usage", label: "Usage", icon: ChartColumn, keys: "g u", group: "Operation" },
  },
  {
    path: "/upkeep/:tab?",
    component: onDemand(async () => (await import("../upkeep/upkeep-view")).UpkeepView),
    navigation: { href: "/upkeep", label: "Upkeep", icon: Sprout, keys: "g k", group: "Operation" },
  },
  {
    path: "/machine",
    component: onDemand(async () => (await import("../machine/machine-view")).MachineView),
    navigation: { href: "/machine", label: "This machine", icon: Gauge, keys: "g m", group: "Operation" },
  },
  {
    path: "/machines",
    component: onDemand(async () => (await import("../fleet/machines-view")).MachinesView),
    navigation: { href: "/machines", label: "All machines", icon: Network, keys: "g f", group: "Operation" },
  },
  {
    path: "/settings/:tab?",
    component: onDemand(async () => (await import("../settings/settings-view")).SettingsView),
    navigation: {
      href: "/settings",
      label: "Settings",
      icon: Settings2,
      keys: "g s",
      group: "Operation",
      bar: "desktop",
    },
  },
  {
    path: "/s/:desig/:tab?",
    component: onDemand(async () => (await import("../session/session-view")).SessionView),
    focused: true,
  },
  {
    path: "/compare/:group",
    component: onDemand(async () => (await import("../session/compare-view")).CompareView),
  },
];
