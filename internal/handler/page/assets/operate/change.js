// The changes that staff can make to an order. Each says what it will do before it does it.

import { call } from "common/api.js";
import { $, fill, onSubmit, say } from "common/dom.js";
import { moment, price } from "common/format.js";
import { asLocalTime, clearComplaint, complain, readText, readTime } from "common/input.js";
import { refreshNow } from "common/live.js";
import { onStaffChange, staff } from "common/staff.js";
import { quoted, t } from "common/words.js";

const dialog = $("#change");
const form = $("form", dialog);
const inputs = form.elements;
const extensionMs = 30 * 60_000;

// Each is made to the order as it was shown. Its version, where the API takes one, refuses it if that has changed.
export const changes = {
  pay: {
    applies: ({ status }) => status === "unpaid" || status === "expired",
    yes: t("Record a payment"),
    warning: (order) => t("Do this only if {price} has been received. The service takes no money itself.", { price: price(order) }),
    asks: () => ["payment_ref"],
    body: (order) => ({ payment_ref: readText(inputs.payment_ref) ?? "", amount_cents: order.price_cents, revive: true }),
  },
  refund: {
    applies: ({ status }) => status === "paid",
    yes: t("Record a refund"),
    warning: (order) => order.redeemed_at
      ? t("This order has been used, so its unit is written off. This cannot be undone, and you must return the money yourself.")
      : t("Its code stops working. This cannot be undone, and you must return the money yourself."),
    asks: (order) => (order.redeemed_at ? ["reason"] : ["restock", "reason"]),
    body: (order) => ({ restock: inputs.restock.checked, force: Boolean(order.redeemed_at), reason: readText(inputs.reason) }),
  },
  extend: {
    applies: ({ status, expires_at }) => status === "unpaid" && Boolean(expires_at),
    yes: t("Give more time"),
    warning: (order) => t("It is now to be paid by {time}. A deadline can only be made later.", { time: moment(order.expires_at) }),
    asks: () => ["expires_at", "reason"],
    body: () => ({ expires_at: readTime(inputs.expires_at), reason: readText(inputs.reason) }),
  },
  reinstate: {
    applies: ({ status }) => status === "cancelled" || status === "expired",
    yes: t("Restore"),
    warning: () => t("It becomes unpaid again, if a unit is free and nobody waits for it."),
    asks: () => ["reason"],
    body: ({ version }) => ({ version, reason: readText(inputs.reason) }),
  },
  cancel: {
    applies: ({ status }) => status === "unpaid",
    yes: t("Cancel the order"),
    warning: () => t("The buyer loses the unit, and cannot order from this sale again."),
    asks: () => ["reason"],
    body: ({ version }) => ({ version, reason: readText(inputs.reason) }),
  },
};

const rules = {
  payment_ref: (label) => t("Fill in {label}, with up to 128 bytes.", { label }),
  expires_at: (label) => t("{label} must be in the future, and after {time}.", { label, time: moment(pending.order.expires_at) }),
  reason: (label) => t("{label} can have up to 1,000 bytes.", { label }),
};

let pending;

export function askToChange(name, order, title, onChanged) {
  const { yes, warning, asks } = changes[name];
  pending = { name, order, onChanged };
  form.reset();
  clearComplaint(form);
  inputs.expires_at.value = asLocalTime(Date.parse(order.expires_at) + extensionMs);
  for (const input of form.querySelectorAll("input")) input.labels[0].hidden = !asks(order).includes(input.name);
  fill(dialog, { heading: yes, yes, warning: warning(order), subject: t("The order of {user} for {title}", { user: quoted(order.user_id), title: quoted(title) }) });
  dialog.showModal();
  if (name !== "pay") $(".back", dialog).focus(); // so that a second Enter does no harm; a payment needs typing first
}

onSubmit(form, async () => {
  const mine = pending;
  const { name, order } = mine;
  const [method, path] = name === "extend" ? ["PATCH", ""] : ["POST", `/${name}`];
  clearComplaint(form);
  try {
    const changed = await call(method, `voucher-order/${order.id}${path}`, staff.caller, changes[name].body(order));
    if (mine === pending) dialog.close();
    mine.onChanged(changed);
  } catch (problem) {
    if (mine !== pending) return;
    if (!dialog.open) dialog.showModal(); // it was closed while the request was under way
    // A refused payment is the one refusal that leaves money to return.
    if (name === "pay" && problem.code === "order_closed") say($(".note", form), t("The order can no longer take this payment. Return the money."), "bad");
    else complain(form, problem, rules);
  } finally {
    refreshNow();
  }
});

$(".back", dialog).onclick = () => dialog.close();
onStaffChange(() => {
  pending = null;
  dialog.close();
});
