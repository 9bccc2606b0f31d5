// Every view of the HUD. A feature adds its own here.
import { Archive, LayoutGrid, type LucideIcon, Rows3, Settings2 } from "lucide-react";
import { type ComponentType, lazy } from "react";
import { DoneView } from "../herd/done-view";
import { GridView } from "../herd/grid-view";
import { HerdView } from "../herd/herd-view";

export interface View {
  /** A wouter pattern; the view reads its parameters with `useParams`. */
  path: string;
  component: ComponentType;
  /** Its entry in the navigation bar and the palette. */
  navigation?: { href: string; label: string; icon: LucideIcon; keys: string };
  /** On a desktop, the herd is listed beside it. On a phone it has the whole screen, and needs its own way back. */
  focused?: boolean;
}

export const views: View[] = [
  { path: "/", component: HerdView, navigation: { href: "/", label: "Herd", icon: Rows3, keys: "g h" } },
  { path: "/grid", component: GridView, navigation: { href: "/grid", label: "Grid", icon: LayoutGrid, keys: "g g" } },
  { path: "/done", component: DoneView, navigation: { href: "/done", label: "Done", icon: Archive, keys: "g d" } },
  {
    path: "/settings/:tab?",
    component: lazy(async () => ({ default: (await import("../settings/settings-view")).SettingsView })),
    navigation: { href: "/settings", label: "Settings", icon: Settings2, keys: "g s" },
  },
  {
    path: "/s/:desig/:tab?",
    component: lazy(async () => ({ default: (await import("../session/session-view")).SessionView })),
    focused: true,
  },
  {
    path: "/compare/:group",
    component: lazy(async () => ({ default: (await import("../session/compare-view")).CompareView })),
  },
];
