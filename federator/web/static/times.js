// Turns a time as the reader types it into one that federator reads. federator takes a time with no zone for UTC.

const TYPED =
  /^(?:(\d{4}-\d\d-\d\d)(?:[ T]+|$))?(?:(\d\d?):(\d\d)(?::(\d\d))?)?(?: ?(?:UTC|Z)?([+-]\d\d:\d\d)| ?(UTC|Z))?$/i;

function dayOf(date) {
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

// A time of day alone is the latest one that has come, or the first one after `from` if that is a time.
// An end takes in the whole of the second, minute or day typed.
// Anything else, such as a duration, is left for federator to read or refuse.
export function zoned(text = "", { end = false, from = "" } = {}) {
  const [, day, hour, minute = "00", second, offset, utc] = TYPED.exec(text.trim()) ?? [];
  if (!day && !hour) return text.trim();
  const on = (date) =>
    Date.parse(`${date}T${(hour ?? "0").padStart(2, "0")}:${minute}:${second ?? "00"}${offset ?? (utc ? "Z" : "")}`);
  const around = (time) => [2, 1, 0, -1, -2].map((days) => on(dayOf(new Date(time + days * 86_400_000))));
  const length = second ? 1000 : hour ? 60_000 : 86_400_000;
  const start = /^\d{4}-/.test(from) && Date.parse(from);
  const undated = () =>
    start
      ? around(start).findLast((each) => each + length > start)
      : around(Date.now()).find((each) => each <= Date.now());
  const time = day ? on(day) : undated();
  return Number.isFinite(time) ? new Date(time + (end ? length - 1 : 0)).toISOString() : text.trim();
}
