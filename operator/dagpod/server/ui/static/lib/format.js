// Times, lengths and counts, as people read them.
import { preference } from "./signal.js";

const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const zone = preference("zone", "UTC");

const pad = (number) => String(number).padStart(2, "0");

/** `2025-03-10 06:30:00`, in the chosen zone. */
export function stamp(time) {
  const date = new Date(time);
  const shift = zone.get() === "UTC" ? 0 : date.getTimezoneOffset() * 60_000;
  return new Date(date - shift).toISOString().slice(0, 19).replace("T", " ");
}

/** `Mar 10, 06:30`. */
export function shortStamp(time) {
  const options = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  return new Date(time).toLocaleString("en", { ...options, timeZone: zoneName() });
}

/** What a `datetime-local` input holds, taken in the chosen zone. */
export const instant = (text) => (text ? new Date(zone.get() === "UTC" ? `${text}Z` : text).toISOString() : null);

export const zoneName = () => (zone.get() === "UTC" ? "UTC" : LOCAL_ZONE);

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.max(0, Math.round(seconds * 1000))} ms`;
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} m ${pad(whole % 60)} s`;
  if (whole < 86400) return `${Math.floor(whole / 3600)} h ${pad(Math.floor(whole / 60) % 60)} m`;
  return `${Math.floor(whole / 86400)} d ${Math.floor(whole / 3600) % 24} h`;
}

/** How long something took, or has taken so far. */
export const seconds = ({ start_date, end_date }, now = Date.now()) =>
  start_date ? Math.max(0, (end_date ? Date.parse(end_date) : now) - Date.parse(start_date)) / 1000 : null;

const UNITS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60, second: 1 };
const relative = new Intl.RelativeTimeFormat("en");

export function ago(time, now) {
  const ahead = (Date.parse(time) - now) / 1000;
  const [unit, size] = Object.entries(UNITS).find(([, size]) => Math.abs(ahead) >= size) ?? [];
  return unit ? relative.format(Math.round(ahead / size), unit) : "now";
}

export function bytes(count) {
  const power = Math.min(2, Math.floor(Math.log2(count || 1) / 10));
  return `${(count / 1024 ** power).toFixed(power ? 1 : 0)} ${["bytes", "KiB", "MiB"][power]}`;
}

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const words = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/** JSON.parse, except that a number which a double would change is kept as it was written. */
export const parseJson = (text) =>
  JSON.parse(text, (_, value, { source } = {}) =>
    typeof value === "number" && source && source !== String(value) ? JSON.rawJSON(source) : value,
  );

export const pretty = (value) => JSON.stringify(value, null, 2);
