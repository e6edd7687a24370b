// Counts and times, as people say them.

import { html } from "../preact.js";
import { Watched, useWatched } from "../watched.js";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const number = new Intl.NumberFormat("en");

const clock = new Watched(0);
setInterval(() => clock.set(Date.now()), 30_000);

export function counted(count, one, many = `${one}s`) {
  return `${number.format(count)} ${count === 1 ? one : many}`;
}

export function titleOf({ title }) {
  return title.trim() || "Empty session";
}

export function Ago({ time }) {
  useWatched(clock);
  const moment = new Date(time);
  const distance = moment - Date.now();
  const [unit, length] = UNITS.find(([, length]) => Math.abs(distance) >= length) ?? [];
  const words = unit ? relative.format(Math.round(distance / length), unit) : "just now";
  return html`<time datetime=${moment.toISOString()} title=${exact.format(moment)}>${words}</time>`;
}

export function TimeOfDay({ time }) {
  const moment = new Date(time);
  return html`<time datetime=${time} title=${exact.format(moment)}>${timeOfDay.format(moment)}</time>`;
}
