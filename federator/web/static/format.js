// Numbers and times as text. Intl is avoided, since setting it up delays the first drawing.

export const number = (value) => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (ratio) => `${Math.round(ratio * 100)}%`;
export const celsius = (value) => `${Math.round(value)} °C`;
export const watts = (value) => `${Math.round(value)} W`;
export const bigWatts = (value) =>
  value < 1e4 ? watts(value) : value < 1e6 ? `${(value / 1e3).toFixed(1)} kW` : `${(value / 1e6).toFixed(2)} MW`;
export const megahertz = (hertz) => `${Math.round(hertz / 1e6)} MHz`;
export const gibibytes = (bytes) => `${(bytes / 2 ** 30).toFixed(1)} GiB`;
export const words = (name) => name.replaceAll("_", " ");
export const findingName = (kind) => words(kind).replace(/^ecc/, "ECC");
export const hostName = ({ host, cluster }) => (cluster ? `${host} (${cluster})` : host);
export const placeName = (place) => hostName(place) + (place.device ? ` device ${place.device}` : "");
export const capital = (text) => text.replace(/^./, (letter) => letter.toUpperCase());
export const sentence = (text) => (/[.!?]$/.test(text) ? text : `${text}.`);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function compact(value) {
  const thousands = Math.min(4, Math.floor(Math.log10(Math.max(1, value)) / 3));
  return Math.floor(value / 1000 ** thousands) + ["", "k", "M", "G", "T"][thousands];
}

const padded = (text) => text.replace(/\d+/g, (digits) => digits.padStart(12, "0"));

// Puts gpu-9 before gpu-10.
export function naturally(a = "", b = "") {
  const [left, right] = a.length === 1 && b.length === 1 ? [a, b] : [padded(a), padded(b)];
  return left < right ? -1 : Number(left > right);
}

export function duration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (seconds < 120) return `${seconds} s`;
  if (hours < 2) return `${minutes} min`;
  if (hours < 48) return `${hours} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
  return `${Math.floor(hours / 24)} days${hours % 24 ? ` ${hours % 24} h` : ""}`;
}

const two = (value) => String(value).padStart(2, "0");
export const hourAndMinute = (date) => `${two(date.getHours())}:${two(date.getMinutes())}`;

// In the reader's time zone, and whole, so that it still means the same when pasted into a ticket.
export function clock(time) {
  const date = new Date(time);
  const ahead = -date.getTimezoneOffset();
  const offset = `${ahead < 0 ? "-" : "+"}${two(Math.floor(Math.abs(ahead) / 60))}:${two(Math.abs(ahead) % 60)}`;
  const day = `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
  return `${day} ${hourAndMinute(date)}:${two(date.getSeconds())} UTC${ahead ? offset : ""}`;
}

// Names the time from `start`, in Unix seconds, until `now`. The last hour is shorter after a restart.
export const period = (start, now) =>
  Date.parse(now) / 1000 - start > 3480 ? "in the last hour" : `since ${hourAndMinute(new Date(start * 1000))}`;

const PAST = { is: "was", are: "were", has: "had", have: "had", shows: "showed", reports: "reported", asks: "asked" };
const PRESENT_TENSE = new RegExp(`(?<= )(${Object.keys(PAST).join("|")})(?= )`, "g");

// Evidence is written while a finding is open. "link 3 is down" must not be said of one that has ended.
export const inThePast = (evidence) => evidence.replace(PRESENT_TENSE, (verb) => PAST[verb]);

// Beside a link to the card, its bus address, serial number and UUID are only in the way.
export const withoutNumbers = (evidence) => evidence.replace(/(?<=^device \S+) \((bus|serial|UUID) [^)]*\)/, "");

// The reason that federator gives a scheduler is terse, as in "error_code 79 on device 3, action reboot_host".
// Any other is left as it was written, since someone may search a log for it.
export const plainReason = (text) =>
  text.replace(/(?<=^|[:;] )([a-z0-9_]+)([^:;]*), action [a-z_]+/g, (_, kind, rest) => findingName(kind) + rest);
