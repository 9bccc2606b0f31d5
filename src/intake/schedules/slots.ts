// The moments at which a weekly cadence fires, in local time.

export interface Cadence {
  /** A bit mask, from Monday = 1 to Sunday = 64. */
  days: number;
  /** Each `HH:MM`. */
  times: string[];
}

export interface Slot {
  /** The local date and time that was asked for, such as `2027-03-28T02:30`. */
  key: string;
  at: number;
}

/** A week, and another for a zone that skips a whole day. */
const SEARCHED_DAYS = 15;

export function localDay(at: number, zone = Temporal.Now.timeZoneId()): Temporal.PlainDate {
  return Temporal.Instant.fromEpochMilliseconds(at).toZonedDateTimeISO(zone).toPlainDate();
}

/** A time that the clocks repeat is its first occurrence, and one that they skip is the end of the gap. */
function momentOf(wanted: Temporal.PlainDateTime, zone: string): number {
  const earlier = wanted.toZonedDateTime(zone, { disambiguation: "earlier" });
  const moment = earlier.toPlainDateTime().equals(wanted) ? earlier : earlier.getTimeZoneTransition("next");
  return (moment ?? earlier).epochMilliseconds;
}

function findSlot({ days, times }: Cadence, from: number, zone: string, step: 1 | -1): Slot | null {
  const ordered = step === 1 ? times.toSorted() : times.toSorted().reverse();
  const today = localDay(from, zone);
  // From the day on the other side, since clocks that go back at midnight show a date again.
  for (let offset = -1; offset < SEARCHED_DAYS; offset++) {
    const day = today.add({ days: offset * step });
    if (!(days & (1 << (day.dayOfWeek - 1)))) continue;
    for (const time of ordered) {
      const at = momentOf(day.toPlainDateTime(time), zone);
      if (step === 1 ? at > from : at <= from) return { key: `${day}T${time}`, at };
    }
  }
  return null;
}

/** The first slot after `at`. */
export function nextSlot(cadence: Cadence, at: number, zone = Temporal.Now.timeZoneId()): Slot | null {
  return findSlot(cadence, at, zone, 1);
}

/** The newest slot up to and including `at`. */
export function lastSlot(cadence: Cadence, at: number, zone = Temporal.Now.timeZoneId()): Slot | null {
  return findSlot(cadence, at, zone, -1);
}
