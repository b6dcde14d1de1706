// Where a buyer stands in a sale. It is worked out afresh from the latest facts, so it cannot outlive them.

import { hasPassed } from "common/clock.js";
import { moment, statusOf } from "common/format.js";
import { t } from "common/words.js";
import { askForName, explainToBuyer } from "buy/buyer.js";

// These refusals only repeat the sale's state.
const stateOfRefusal = { not_started: "not_started", paused: "paused", sold_out: "sold_out", ended: "ended", draw_pending: "drawing" };

// A refusal is newer than the list of sales for this long.
const listLagMs = 2000;

const factsOf = (who, sale) => [sale.state, sale.updated_at, who.entries.get(sale.id)?.status, ...[...who.orders.values()].map(statusOf)].join();

export function noteRefusal(who, sale, problem) {
  who.refusals.set(sale.id, { problem, at: performance.now(), facts: factsOf(who, sale) });
}

export function forgetOutdatedRefusals(who, sale) {
  const refusal = who.refusals.get(sale.id);
  if (!refusal) return;
  const state = stateOfRefusal[refusal.problem.code];
  refusal.wasListed ||= sale.state === state;
  const isListBehind = !refusal.wasListed && performance.now() - refusal.at < listLagMs;
  if (state ? sale.state !== state && !isListBehind : refusal.facts !== factsOf(who, sale)) who.refusals.delete(sale.id);
}

// Returns a sentence and its tone.
export function standingIn(who, sale) {
  const [order, entry, problem] = [who.orders.get(sale.id), who.entries.get(sale.id), who.refusals.get(sale.id)?.problem];
  if (order) {
    const [text, tone] = aboutOrder(order, entry);
    return [text, problem && !tone ? "bad" : tone];
  }
  if (problem) return [who.caller ? explainToBuyer(problem) : askForName, "bad"];
  return entry ? aboutEntry(entry, sale) : [""];
}

function aboutOrder(order, entry) {
  switch (order.status) {
    case "unpaid":
      return [entry?.status === "won" ? t("You got one! Pay for your order to keep it.") : t("Order placed. Pay for it to keep it."), "good"];
    case "paid":
      return [t("You have bought this. Each buyer gets one."), "good"];
    case "cancelled":
      return [t("Your order was cancelled, and each buyer gets only one order in a sale.")];
    case "expired":
      return [t("Your order was not paid in time, and each buyer gets only one order in a sale.")];
    default:
      return [t("You have had your order, and each buyer gets only one order in a sale.")];
  }
}

function aboutEntry(entry, sale) {
  switch (entry.status) {
    case "waiting":
      return aboutWaiting(entry, sale);
    case "won":
      return [t("You got one! See your orders."), "good"];
    case "withdrawn":
      return [t("You gave up your entry, and cannot enter again.")];
    case "passed_over":
      return [t("Your turn was passed over, as you held another order from this campaign.")];
    default:
      return [t("The sale ended before your turn came.")];
  }
}

function aboutWaiting({ rank, created_at }, { state, draw_time }) {
  const wasInDraw = Date.parse(created_at) < Date.parse(draw_time);
  if (wasInDraw && !hasPassed(draw_time)) return [t("You are in the draw, which is on {time}.", { time: moment(draw_time) }), "good"];
  if (!rank || (wasInDraw && (state === "drawing" || state === "paused"))) return [t("The winners are being chosen."), "good"];
  if (wasInDraw) return [t("You have not won so far. Your number is {rank}, and a unit that comes back goes to the lowest still waiting.", { rank }), "warn"];
  return [t("You are in line. Your number is {rank}, and a unit that comes back goes to the lowest still waiting.", { rank }), "good"];
}
