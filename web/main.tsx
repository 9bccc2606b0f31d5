import "./design/tokens.css";
import "./design/base.css";
import { createRoot } from "react-dom/client";
import { App } from "./app/app";
import { loadFonts } from "./design/fonts";
import { followTheme } from "./design/theme";
import { registerPhone } from "./phone/register";

loadFonts();
followTheme();
registerPhone();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
