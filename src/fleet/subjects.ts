// The names that the fleet uses on the broker. A subject names its sender, so permissions make that name true.

/** It is one token of a subject, and the name of a consumer. */
export const MACHINE_NAME = /^[a-z\d][a-z\d-]{0,39}$/;
export const NAME_RULE = "a machine's name has up to 40 letters, digits and dashes, and starts with no dash";

export const TASK_STREAM = "shepherd-tasks";
export const BUCKETS = { machines: "shepherd-machines", claims: "shepherd-claims", leases: "shepherd-leases" };

/** The longest prompt and issue fit, even if JSON escapes every character. */
export const MAX_PAYLOAD_BYTES: number = 4 * 2 ** 20;

export const subjects = {
  inbox: (machine: string): string => `shepherd.inbox.${machine}`,
  state: (from: string): string => `shepherd.state.${from}`,
  task: (to: string, from: string): string => `shepherd.task.${to}.${from}`,
  channel: (to: string, from: string, id: string): string => `shepherd.channel.${to}.${from}.${id}`,
};

export const claimKey = (from: string, to: string, ticket: string): string => `${from}.${to}.${ticket}`;

/** All that a machine needs, and no way to speak as another, take its tasks or read its terminals. */
export function permissions(machine: string): { publish: string[]; subscribe: string[] } {
  const buckets = Object.values(BUCKETS).map((bucket) => `KV_${bucket}`);
  const consumer = `${TASK_STREAM}.${machine}`;
  return {
    publish: [
      subjects.state(machine),
      subjects.task("*", machine),
      subjects.channel("*", machine, "*"),
      `$KV.${BUCKETS.machines}.${machine}.*`,
      `$KV.${BUCKETS.claims}.${claimKey(machine, "*", "*")}`,
      `$KV.${BUCKETS.claims}.${claimKey("*", machine, "*")}`,
      `$KV.${BUCKETS.leases}.*.*`,
      "$JS.API.INFO",
      ...[TASK_STREAM, ...buckets].flatMap((it) => [`$JS.API.STREAM.CREATE.${it}`, `$JS.API.STREAM.INFO.${it}`]),
      ...buckets.flatMap((it) => [`$JS.API.STREAM.MSG.GET.${it}`, `$JS.API.CONSUMER.*.${it}.>`, `$JS.FC.${it}.>`]),
      `$JS.API.CONSUMER.CREATE.${consumer}.${subjects.task(machine, "*")}`,
      `$JS.API.CONSUMER.INFO.${consumer}`,
      `$JS.API.CONSUMER.MSG.NEXT.${consumer}`,
      `$JS.ACK.${consumer}.>`,
    ],
    subscribe: [`${subjects.inbox(machine)}.>`, subjects.state("*"), subjects.channel(machine, "*", "*")],
  };
}
