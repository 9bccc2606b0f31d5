import type { ReactNode } from "react";
import { loggedIn } from "../data/api";
import { useCell } from "../data/cell";
import { Frame } from "./frame";
import { Login } from "./login";

export function App(): ReactNode {
  return useCell(loggedIn) ? <Frame /> : <Login />;
}
