// The buyer's own orders, each with what to do next.

import { call, get } from "common/api.js";
import { hasPassed, setCountdown } from "common/clock.js";
import { confirmed } from "common/confirm.js";
import { $, describeButtons, fill, fromTemplate, say, show, whileBusy } from "common/dom.js";
import { drawBadge, moment, price, statusOf } from "common/format.js";
import { pagedList } from "common/list.js";
import { refreshNow } from "common/live.js";
import { explain } from "common/problems.js";
import { salesOfOrders } from "common/sales.js";
import { quoted, t } from "common/words.js";
import { buyer, remember } from "buy/buyer.js";

const sales = salesOfOrders();

// For each row with a message, whether that still holds for the order as it is now.
const isNoteTrue = new WeakMap();

export const orders = pagedList($("#own-orders"), {
  size: 10,
  eager: true, // a winner's order must not wait behind a button
  readPage: (page) => get("voucher-order", buyer.caller, page),
  readOne: (id) => get(`voucher-order/${id}`, buyer.caller),
  whenEmpty: () => t("None yet. Buy something, then try to buy it again."),
  create: newRow,
  update: drawRow,
});

export async function refreshOrders(who) {
  if (who === buyer) await orders.refresh();
  if (who !== buyer) return;
  for (const order of orders.items()) remember(who, order);
  await sales.load(orders.items(), who.caller).finally(orders.draw);
}

export function goToOrder({ id }) {
  const row = [...$("#own-orders ul").children].find((row) => row.dataset.key === id);
  (row ?? $("#own-orders")).focus();
}

const hasAttemptLeft = (order) => (order.attempts ?? 1) < sales.of(order)?.max_attempts;
const canRestore = (order) => ["cancelled", "expired"].includes(order.status) && hasAttemptLeft(order) && sales.of(order).state === "open";

function newRow(current) {
  const row = fromTemplate("#own-order-row");
  const [cancel, restore] = [$(".cancel", row), $(".restore", row)];
  describeButtons(row, `own-order-${current().id}`);

  cancel.onclick = () => whileBusy(cancel, async () => {
    const [who, order] = [buyer, current()];
    if (await confirmCancel(order)) await change(row, who, order, "cancel");
  });
  restore.onclick = () => whileBusy(restore, () => change(row, buyer, current(), "reinstate"));
  return row;
}

function confirmCancel(order) {
  return confirmed({
    question: t("Cancel your order for {title}?", { title: quoted(sales.titleOf(order)) }),
    warning: hasAttemptLeft(order)
      ? t("You can restore it only while the sale is open and a unit is free.")
      : t("This cannot be undone. You cannot buy from this sale again."),
    yes: t("Cancel the order"),
  });
}

async function change(row, who, order, action) {
  const note = $(".note", row);
  say(note);
  try {
    const changed = await call("POST", `voucher-order/${order.id}/${action}`, who.caller, { version: order.version });
    remember(who, changed);
    orders.put(changed);
  } catch (problem) {
    say(note, explain(problem), "bad");
    isNoteTrue.set(row, ({ version, status }) => version === order.version || status === problem.order_status);
  }
  await refreshNow();
}

function drawRow(row, order) {
  const isUnpaid = order.status === "unpaid";
  const canUse = statusOf(order) === "paid" && !hasPassed(sales.of(order)?.redeem_until);
  drawBadge($(".badge", row), statusOf(order));
  fill(row, { title: sales.titleOf(order), id: order.id, next: nextStep(order), code: (canUse && order.redeem_code) || "" });
  setCountdown($(".countdown", row), isUnpaid && order.expires_at, (time) => t("Pay within {time}", { time }));
  show($(".cancel", row), isUnpaid);

  const hasReopened = canRestore(order) && $(".restore", row).hidden;
  if (hasReopened || !isNoteTrue.get(row)?.(order)) say($(".note", row));
  show($(".restore", row), canRestore(order));
}

function nextStep(order) {
  const until = sales.of(order)?.redeem_until;
  switch (statusOf(order)) {
    case "unpaid":
      return order.price_cents
        ? t("Pay {price} at the shop’s checkout, with this order’s ID. Your code then appears here.", { price: price(order) })
        : t("The shop has yet to confirm this order. Your code then appears here.");
    case "paid":
      if (!until) return t("Show this code at the till.");
      return hasPassed(until) ? t("Its code could be used until {time}.", { time: moment(until) }) : t("Show this code at the till by {time}.", { time: moment(until) });
    case "redeemed":
      return t("You used it on {time}.", { time: moment(order.redeemed_at) });
    case "cancelled":
      return canRestore(order) ? t("Order cancelled. You can still restore it.") : t("Order cancelled.");
    case "expired":
      return canRestore(order) ? t("It was not paid in time. You can still restore it.") : t("It was not paid in time.");
    case "refunded":
      return t("It was refunded, and its code no longer works.");
    default:
      return "";
  }
}
