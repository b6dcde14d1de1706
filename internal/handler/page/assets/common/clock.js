// The server's clock, which opens and closes sales. The visitor's own may be wrong.

import { setText } from "common/dom.js";
import { t } from "common/words.js";

// The server's clock less performance.now().
let offsetMs = null;

// A reading is always a little late, so keep the greatest, unless the clock has been set back.
export function readClock(serverTime) {
  if (!serverTime) return;
  const offset = Date.parse(serverTime) - performance.now();
  if (offsetMs === null || offset > offsetMs || offset < offsetMs - 2000) offsetMs = offset;
}

export const serverNow = () => (offsetMs === null ? Date.now() : performance.now() + offsetMs);
export const hasPassed = (instant) => Date.parse(instant) <= serverNow();

function timeUntil(instant) {
  const seconds = Math.max(0, Math.ceil((Date.parse(instant) - serverNow()) / 1000));
  const days = Math.floor(seconds / 86_400);
  const clock = new Date((seconds % 86_400) * 1000).toISOString().slice(11, 19);
  return days ? t("{days|day|days} {clock}", { days, clock }) : clock;
}

const countdowns = new WeakMap();

// phrase puts the time that is left into words. With no deadline, the element is empty.
export function setCountdown(element, deadline, phrase) {
  countdowns.set(element, () => (deadline && offsetMs !== null ? phrase(timeUntil(deadline)) : ""));
  drawCountdown(element);
}

function drawCountdown(element) {
  setText(element, countdowns.get(element)?.() ?? "");
}

setInterval(() => document.querySelectorAll(".countdown").forEach(drawCountdown), 200);
