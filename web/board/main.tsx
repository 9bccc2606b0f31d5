import "../design/tokens.css";
import "../design/base.css";
import { createRoot } from "react-dom/client";
import { loadFonts } from "../design/fonts";
import { followTheme } from "../design/theme";
import { LoneHub } from "./lone-hub";

loadFonts();
followTheme();
createRoot(document.getElementById("root") as HTMLElement).render(<LoneHub />);
