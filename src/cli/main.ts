import { Command } from "commander";
import { packageRoot } from "../base/bundles";
import { version } from "../base/version";
new Command("shepherd")
  .version(version)
  .action(() => console.log(packageRoot, process.argv))
  .parse();
