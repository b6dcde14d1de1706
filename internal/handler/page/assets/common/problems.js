// Says what a problem means to the person in front of the page. Its detail is for programmers.

import { Problem } from "common/api.js";
import { inWords } from "common/format.js";
import { t } from "common/words.js";

const changed = ({ order_status }) => t("Nothing was changed, because the order is now {status}.", { status: inWords(order_status).toLowerCase() });
const inDoubt = () => t("The service could not tell whether that worked. Trying again is safe.");

const meanings = {
  not_started: () => t("The sale has not opened yet."),
  paused: () => t("The sale is paused."),
  sold_out: () => t("No unit is free."),
  ended: () => t("The sale has ended."),
  draw_pending: () => t("This sale is by a draw, which has not finished."),
  no_line: () => t("This sale has no line to join."),
  not_eligible: () => t("This sale is not open to your account."),
  limit_reached: () => t("This person already has one from this sale or its campaign."),
  already_ordered: () => t("You already have an order from this sale."),
  order_in_progress: () => t("An earlier click was still being handled. Try again."),
  no_attempts_left: () => t("This order cannot be restored again."),
  order_changed: changed,
  order_closed: changed,
  order_not_paid: changed,
  amount_mismatch: () => t("That payment was refused before, as it was not the order’s price. Return the money."),
  already_redeemed: () => t("The code has already been used."),
  redemption_ended: () => t("The time for using the code has passed."),
  code_not_found: () => t("No order has this code. Check each character, and that it is not the order’s ID."),
  order_not_found: () => t("There is no such order."),
  voucher_not_found: () => t("This sale is no longer on offer."),
  entry_not_found: () => t("You are not in this line."),
  voucher_in_use: () => t("A sale that has had an order or an entry cannot be deleted. End it or hide it."),
  total_below_live_orders: () => t("Unpaid and paid orders already hold more units than that."),
  unauthenticated: () => t("This token is not accepted. It may be mistyped, or have expired."),
  forbidden: () => t("This token may not do that. Nor may staff act on their own orders."),
  too_large: () => t("That text is too long."),
  rate_limited: () => t("There were too many requests. Wait a few seconds, and try again."),
  overloaded: () => t("The service was too busy, and changed nothing. Try again."),
  unavailable: () => t("The service could not reach its database or its lock, and changed nothing. Try again."),
  outcome_unknown: inDoubt,
  internal: inDoubt,
  no_answer: () => t("The service did not answer. Trying again is safe."),
};

export function explain(problem) {
  if (!(problem instanceof Problem)) throw problem; // a bug of the page's own, which belongs in the console
  return meanings[problem.code]?.(problem) ?? t("The service refused that: {detail}", { detail: problem.detail ?? `HTTP ${problem.status}` });
}
