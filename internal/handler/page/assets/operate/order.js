// One order: its facts, its history, and the changes that its status allows.

import { get, later } from "common/api.js";
import { $, drawFigures, fill, fromTemplate, show, syncRows } from "common/dom.js";
import { drawBadge, moment, price, statusOf } from "common/format.js";
import { refreshNow } from "common/live.js";
import { saleNumber, salesOfOrders } from "common/sales.js";
import { may, roleNames, staff } from "common/staff.js";
import { quoted, t } from "common/words.js";
import { askToChange, changes } from "operate/change.js";

const panel = $("#order");
const sales = salesOfOrders();
const actors = { ...roleNames, buyer: t("the buyer"), system: t("the service") };
const eventNames = {
  "order.placed": t("Placed"),
  "order.paid": t("Paid"),
  "order.cancelled": t("Cancelled"),
  "order.expired": t("Expired"),
  "order.refunded": t("Refunded"),
  "order.reinstated": t("Restored"),
  "order.extended": t("Given more time"),
  "order.redeemed": t("Used"),
  "payment.refused": t("Payment refused"),
};

let order = null;

export const chosenOrder = () => order;

export function openOrder(chosen) {
  order = chosen;
  drawHistory([]);
  update(chosen);
  show(panel, true);
  panel.focus();
  refreshNow();
}

export function closeOrder() {
  order = null;
  show(panel, false);
}

// Returns the order as it is now, or null if none is open.
export async function refreshOrder() {
  const asked = order;
  if (!asked) return null;
  // Staff with a login of their own are refused the history of their own orders.
  const mayReadHistory = may("support", "reader") && asked.user_id !== staff.userID;
  const [read, history] = await Promise.all([
    get(`voucher-order/${asked.id}`, staff.caller),
    mayReadHistory ? get(`voucher-order/${asked.id}/events`, staff.caller, { limit: 1000 }) : { items: [] },
    sales.load([asked], staff.caller),
  ]);
  if (read.id !== order?.id) return null;
  if (later(order, read) === read) drawHistory(history.items);
  update(read);
  return order;
}

function update(read) {
  if (read.id !== order?.id) return; // another was chosen meanwhile
  order = later(order, read);
  fill(panel, { title: sales.titleOf(order) });
  drawBadge($(".badge", panel), statusOf(order));
  drawFigures($(".facts", panel), [
    [t("Order ID"), order.id],
    [t("User ID"), order.user_id],
    [t("Sale"), saleNumber(order.voucher_id)],
    [t("Price"), price(order)],
    [t("Placed"), moment(order.created_at)],
    [t("To be paid by"), order.status === "unpaid" ? moment(order.expires_at) : undefined],
    [t("Payment reference"), order.payment_ref],
    [t("Used"), moment(order.redeemed_at)],
  ]);
  for (const [name, { applies }] of Object.entries(changes)) show($(`.${name}`, panel), applies(order));
}

function drawHistory(events) {
  syncRows($(".history", panel), events, {
    create: () => fromTemplate("#event-row"),
    update(row, event) {
      const { role, id } = event.actor;
      const who = [actors[role] ?? role, role !== "buyer" && id && quoted(id)].filter(Boolean).join(" ");
      fill(row, { what: eventNames[event.type] ?? event.type, who: t("by {who}", { who }), detail: detailOf(event), when: moment(event.at) });
    },
  });
}

function detailOf({ type, reason, payment_ref, order }) {
  if (type === "payment.refused") return t("The money of {ref} must be returned.", { ref: quoted(payment_ref) });
  const until = type === "order.extended" && t("Until {time}.", { time: moment(order.expires_at) });
  return [until, reason && quoted(reason)].filter(Boolean).join(" ");
}

for (const name of Object.keys(changes)) {
  $(`.${name}`, panel).onclick = () => askToChange(name, order, sales.titleOf(order), update);
}
