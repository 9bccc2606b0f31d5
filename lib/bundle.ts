// `bundle.ts <entry>` prints where that entry's bundle for Node is. CommonJS, so that load.js needs no `await`.
import { bundleDir } from "../src/base/bundles";

const dir = await bundleDir(process.argv[2] ?? "", { target: "node", format: "cjs", naming: "main.cjs" });
console.log(`${dir}/main.cjs`);
