// Small charts. The SVG stretches to its box and holds no text, so labels stay sharp and wrap at any width.
import type { ReactNode } from "react";
import styles from "./chart.module.css";

export interface Datum {
  label: string;
  value: number;
}

interface SeriesProps<Item> {
  /** What it shows, for those who cannot see it. */
  label: string;
  data: Item[];
  format(value: number): string;
}

interface PlotProps {
  label: string;
  top: string;
  from?: string;
  to?: string;
  children: ReactNode;
}

/** Its children are drawn in a square of 100, with y running downwards. */
function Plot({ label, top, from, to, children }: PlotProps): ReactNode {
  return (
    <div className={styles.plot}>
      <span aria-hidden>{top}</span>
      <svg role="img" aria-label={label} viewBox="0 0 100 100" preserveAspectRatio="none">
        {children}
      </svg>
      <div className={styles.axis} aria-hidden>
        <span>{from}</span>
        <span>{to}</span>
      </div>
    </div>
  );
}

/** One column for each of a sequence, such as days. A screen reader gets the values as a table. */
export function ColumnChart({ label, data, format }: SeriesProps<Datum>): ReactNode {
  const most = Math.max(0, ...data.map(({ value }) => value));
  const step = 100 / data.length;
  return (
    <>
      <Plot label={label} top={format(most)} from={data[0]?.label} to={data.at(-1)?.label}>
        {data.map(({ label: name, value }, index) => {
          const height = most && (100 * value) / most;
          return (
            <rect key={index} x={step * (index + 0.15)} width={step * 0.7} y={100 - height} height={height}>
              <title>{`${name}: ${format(value)}`}</title>
            </rect>
          );
        })}
      </Plot>
      <div className="visually-hidden">
        <table aria-label={label}>
          <tbody>
            {data.map(({ label: name, value }, index) => (
              <tr key={index}>
                <th scope="row">{name}</th>
                <td>{format(value)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

interface StepChartProps {
  /** It should say what the line shows, since nothing else does to a screen reader. */
  label: string;
  /** In order. Each value holds until the next, and the last until `to`. */
  points: { at: number; value: number }[];
  from: Datum;
  to: Datum;
  top: Datum;
  /** A level to draw a dashed line at. */
  mark?: number;
}

/** A level over time. */
export function StepChart({ label, points, from, to, top, mark }: StepChartProps): ReactNode {
  const share = (part: number, whole: number): number => Math.max(0, Math.min(100, (100 * part) / whole));
  const x = (at: number): number => share(at - from.value, to.value - from.value);
  const y = (value: number): number => 100 - share(value, top.value);
  const line = `M${x(points[0]?.at ?? to.value)} 100${points.map(({ at, value }) => `H${x(at)}V${y(value)}`).join("")}H100`;
  return (
    <Plot label={label} top={top.label} from={from.label} to={to.label}>
      <path className={styles.area} d={`${line}V100Z`} />
      <path className={styles.line} d={line} />
      {mark !== undefined && <path className={styles.mark} d={`M0 ${y(mark)}H100`} />}
    </Plot>
  );
}

/** Things by size. Its figures are text, and the bars only repeat them. */
export function BarList({ label, data, format }: SeriesProps<{ label: ReactNode; value: number }>): ReactNode {
  const most = Math.max(0, ...data.map(({ value }) => value));
  return (
    <ul className={styles.bars} aria-label={label}>
      {data.map(({ label: name, value }, index) => (
        <li key={index}>
          <span className="truncate">{name}</span>
          <span className={styles.value}>{format(value)}</span>
          <svg aria-hidden>
            <rect width={`${most && (100 * value) / most}%`} height="100%" rx="2" />
          </svg>
        </li>
      ))}
    </ul>
  );
}
