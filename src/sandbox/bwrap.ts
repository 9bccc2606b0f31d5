// Bubblewrap command lines. A sandbox starts empty, and holds the system's programs and what is named here.
import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { Fault } from "../base/errors";
import { isWithin } from "../base/files";

export interface Mount {
  path: string;
  /** What appears at `path`; the host's own `path` by default. */
  source?: string;
  writable?: boolean;
  /** Makes `path` a link to this instead. */
  link?: string;
}

/** No mount may lie below a writable one unless it is there in every sandbox, or a link could take its place. */
export interface Walls {
  cwd: string;
  /** A read-only one whose source is missing is left out. */
  mounts: Mount[];
  /** Folders that stay out of sight even when they lie below a mount. */
  hidden: string[];
}

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix/store", "/sys/devices/system/cpu"];
/** Not all of /etc: a root without capabilities still owns the password hashes and the host keys. */
const SYSTEM_SETTINGS =
  /^(alternatives|bash\.bashrc|ca-certificates.*|claude-code|codex|crypto-policies|debian_version|fonts|gai\.conf|group|host\.conf|hostname|hosts|inputrc|java.*|ld\.so\..*|locale\..*|localtime|mime\.types|nsswitch\.conf|os-release|passwd|perl|php|protocols|python.*|resolv\.conf|services|shells|terminfo|timezone)$/;
const CERTIFICATES = ["ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs"];

/** Without `--cap-drop`, root would keep its capabilities. */
const ISOLATION = "--unshare-all --unshare-user --cap-drop ALL --die-with-parent --proc /proc --dev /dev".split(" ");

let system: { links: string[]; mounts: Mount[] } | undefined;

function readSystem(): NonNullable<typeof system> {
  const isLink = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  const settings = [...readdirSync("/etc").filter((name) => SYSTEM_SETTINGS.test(name)), ...CERTIFICATES];
  const paths = [...SYSTEM.filter((path) => !isLink(path)), ...settings.map((name) => `/etc/${name}`)];
  return {
    links: SYSTEM.filter(isLink).flatMap((path) => ["--symlink", readlinkSync(path), path]),
    mounts: paths.map((path) => ({ path })),
  };
}

export function isSystemPath(path: string): boolean {
  return SYSTEM.some((folder) => folder !== "/opt" && isWithin(folder, path));
}

export function findBwrap(): string {
  const unavailable = (message: string): Fault => new Fault(403, "sandbox_unavailable", message);
  if (process.platform !== "linux") throw unavailable("Sandboxes need Linux. Use the trusted profile on this machine.");
  const program = Bun.which("bwrap", { PATH: process.env.PATH });
  if (program) return program;
  throw unavailable("The sandbox needs bubblewrap. Install it (`apt install bubblewrap`), or use the trusted profile.");
}

/** The command line up to the program. The program inherits the environment that this is started with. */
export function bwrapCommand({ cwd, mounts, hidden }: Walls, network: "host" | "own"): string[] {
  system ??= readSystem();
  const isPlain = (mount: Mount): boolean => !mount.source && !mount.writable;
  const all = [...system.mounts, ...mounts];
  const masks = hidden.filter(
    (path) =>
      path !== "/usr" &&
      all.some((mount) => isPlain(mount) && isWithin(mount.path, path)) &&
      lstatSync(path, { throwIfNoEntry: false })?.isDirectory(),
  );
  // Each mount costs time, and one on a link that another mount already shows would fail.
  const isShown = (mount: Mount, index: number): boolean =>
    isPlain(mount) &&
    all.some(
      (outer, at) =>
        isPlain(outer) &&
        isWithin(outer.path, mount.path) &&
        (outer.path !== mount.path || at < index) &&
        !masks.some((mask) => isWithin(outer.path, mask) && isWithin(mask, mount.path)),
    );
  const steps: [path: string, args: string[]][] = [
    ...["/tmp", "/var/tmp"].map((path): [string, string[]] => [path, ["--tmpfs", path]]),
    ...all
      .filter((mount, index) => !isShown(mount, index))
      .map(({ path, source = path, writable, link }): [string, string[]] => [
        path,
        link ? ["--symlink", link, path] : [writable ? "--bind" : "--ro-bind-try", source, path],
      ]),
    ...masks.map((path): [string, string[]] => [path, ["--tmpfs", path]]),
  ];
  return [
    findBwrap(),
    ...ISOLATION,
    ...(network === "host" ? ["--share-net"] : []),
    // Root needs no capability to write the kernel's settings, some of which name programs for it to run.
    ...(process.getuid?.() === 0 ? ["--remount-ro", "/proc"] : []),
    ...system.links,
    ...steps.sort(([a], [b]) => a.length - b.length).flatMap(([, args]) => args),
    "--remount-ro",
    "/",
    "--chdir",
    cwd,
    "--",
  ];
}
