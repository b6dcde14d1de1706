// A plot of one sale's orders and stock, since it was opened on this page.

import { $, fill } from "common/dom.js";
import { count, timeOfDay } from "common/format.js";
import { t } from "common/words.js";

const [minSpanMs, maxSpanMs, rateSpanMs] = [15_000, 600_000, 5000];
const figure = $("#sale .plot");

let samples = [];

export function clearPlot() {
  samples = [];
}

export function addToPlot({ server_time, stock, total }) {
  const latest = { at: Date.parse(server_time), held: total - stock, left: stock };
  if (latest.at <= samples.at(-1)?.at) return;
  samples = [...samples.filter(({ at }) => at > latest.at - maxSpanMs), latest];

  const from = samples[0].at;
  const span = Math.max(minSpanMs, latest.at - from);
  const top = Math.max(1, ...samples.map(({ held, left }) => held + left));
  for (const name of ["held", "left"]) {
    const points = samples.map((sample) => `${(100 * (sample.at - from)) / span},${100 - (100 * sample[name]) / top}`);
    $(`.${name}-line`, figure).setAttribute("points", points.join(" "));
  }

  const earlier = samples.find(({ at }) => at >= latest.at - rateSpanMs);
  const rate = Math.round((1000 * (latest.held - earlier.held)) / (latest.at - earlier.at));
  fill(figure, {
    held: t("Live orders: {held}", latest),
    left: t("Stock: {left}", latest),
    rate: rate > 0 ? t("{rate} more a second", { rate }) : "",
    top: count(top),
    from: timeOfDay(from),
    to: timeOfDay(from + span),
  });
}
