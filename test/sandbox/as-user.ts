// `as-user.ts <folder> <script>` runs a script under each profile, as whoever runs this.
import { run } from "../../src/base/subprocess";
import { inSandbox } from "../../src/sandbox/sandbox";

export const AS_USER = import.meta.path;

if (import.meta.main) {
  const [dir = "", script = ""] = process.argv.slice(2);
  for (const egress of [undefined, { socketDir: `${dir}/network`, hosts: [], services: [] }]) {
    const sandbox = { cwd: `${dir}/work`, mounts: [{ path: `${dir}/work`, writable: true }], hidden: [], egress };
    const { argv, env } = await inSandbox(sandbox, { argv: ["sh", "-c", script], env: { PATH: "/usr/bin:/bin" } });
    const { stdout, stderr } = await run(argv, { env });
    console.log((stdout + stderr).trim());
  }
}
