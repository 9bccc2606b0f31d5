// What every launcher runs: `boot.ts <entry> [args…]` starts that entry from its cached bytecode bundle.
import { programBundle } from "./bundles";

const [entry = ""] = process.argv.splice(2, 1);
require(await programBundle(entry));
