// Every view of the HUD. A feature adds its own here.
import { type LucideIcon, Rows3 } from "lucide-react";
import { type ComponentType, lazy } from "react";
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
