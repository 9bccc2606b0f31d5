// What the benchmarks share. Each bench/<topic>.bench.ts default-exports a function that returns its figures.

export interface Figure {
  name: string;
  /** A count, or a ratio to `baseline` as measured in the same run. */
  value: string;
  baseline?: string;
  target?: string;
}

export function percentile(samples: number[], fraction: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))] ?? Number.NaN;
}

export async function timeMs(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** A whole process's median time against `node -e ''`. The runs alternate, so that load hits both alike. */
export async function startTime(
  name: string,
  argv: string[],
  options: { env: Record<string, string>; cwd?: string; stdin?: string; target?: string },
): Promise<Figure> {
  const once = (command: string[]) =>
    timeMs(async () => {
      const stdin = options.stdin === undefined ? "ignore" : Buffer.from(options.stdin);
      const child = Bun.spawn(command, { env: options.env, cwd: options.cwd, stdin, stdout: "ignore" });
      if ((await child.exited) !== 0) throw new Error(`${command.join(" ")} failed`);
    });
  await once(argv);
  const [ours, node]: [number[], number[]] = [[], []];
  for (let round = 0; round < 40; round++) {
    ours.push(await once(argv));
    node.push(await once(["node", "-e", ""]));
  }
  const [a, b] = [percentile(ours, 0.5), percentile(node, 0.5)];
  const baseline = `node -e '': ${b.toFixed(1)} ms`;
  return { name, value: `${(a / b).toFixed(2)}x (${a.toFixed(1)} ms)`, baseline, target: options.target };
}
