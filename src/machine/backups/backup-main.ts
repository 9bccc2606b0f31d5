// `backup-main.ts <database> <folder>` makes one backup, and prints it as JSON.
import { toFault } from "../../base/errors";
import { makeBackup } from "./snapshot";

const [database = "", dir = ""] = process.argv.slice(2);
makeBackup({ database, dir }).then(
  (backup) => console.log(JSON.stringify(backup)),
  (error: unknown) => {
    console.error(toFault(error).message);
    process.exit(1);
  },
);
