// Two things that no namespace of bubblewrap keeps out. Both changes pass to the children of the calling thread.
import { dlopen, ptr } from "bun:ffi";

const KEYCTL = process.arch === "arm64" ? 219 : 250;
const KEYCTL_JOIN_SESSION_KEYRING = 1;
const PRCTL = process.arch === "arm64" ? 167 : 157;
const PR_SET_NO_NEW_PRIVS = 38;
const CLOSE = process.arch === "arm64" ? 57 : 3;
const LANDLOCK_CREATE_RULESET = 444;
const LANDLOCK_RESTRICT_SELF = 446;
const LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET = 1n;

/**
 * Leaves the login's kernel keyring, and gives up the abstract sockets of other programs, such as a display server.
 * False when the kernel cannot do the second, which takes Landlock and Linux 6.12.
 */
export function leaveHostServices(): boolean {
  const { symbols } = dlopen("libc.so.6", {
    syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64"], returns: "i32" },
  });
  const call = (number: number, a: number, b = 0): number => symbols.syscall(number, a, b, 0, 0, 0);
  call(KEYCTL, KEYCTL_JOIN_SESSION_KEYRING);
  const attributes = new BigUint64Array([0n, 0n, LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET]);
  const ruleset = call(LANDLOCK_CREATE_RULESET, ptr(attributes), attributes.byteLength);
  if (ruleset < 0) return false;
  call(PRCTL, PR_SET_NO_NEW_PRIVS, 1);
  const applied = call(LANDLOCK_RESTRICT_SELF, ruleset) === 0;
  call(CLOSE, ruleset);
  return applied;
}
