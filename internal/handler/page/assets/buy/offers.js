// The sales, each with the button that buys it or enters its line.

import { call, get, nullIfMissing } from "common/api.js";
import { hasPassed } from "common/clock.js";
import { confirmed } from "common/confirm.js";
import { $, describeButtons, drawFigures, fill, fromTemplate, say, show } from "common/dom.js";
import { pagedList } from "common/list.js";
import { refreshNow } from "common/live.js";
import { drawSale } from "common/sales.js";
import { quoted, t } from "common/words.js";
import { buyer, remember } from "buy/buyer.js";
import { goToOrder, orders } from "buy/orders.js";
import { forgetOutdatedRefusals, noteRefusal, standingIn } from "buy/standing.js";

const filter = $("#offers select");
const ways = { buy: t("Buy"), draw: t("Enter the draw"), line: t("Join the line"), owned: t("See your order") };

export const offers = pagedList($("#offers"), {
  size: 5,
  readPage: (page) => get("voucher", null, { ...page, state: filter.value }),
  readOne: (id) => get(`voucher/${id}`),
  whenEmpty: () => t("There are no such sales."),
  create: newRow,
  update: drawRow,
});

function wayInto(sale) {
  const order = buyer.orders.get(sale.id);
  if (order) return order.status === "unpaid" || order.status === "paid" ? "owned" : "buy";
  if (sale.draw_time && !hasPassed(sale.draw_time)) return "draw";
  return sale.state === "drawing" || (sale.state === "sold_out" && (sale.waitlist || sale.draw_time)) ? "line" : "buy";
}

function newRow(current) {
  const row = fromTemplate("#offer-row");
  describeButtons(row, `offer-${current().id}`);
  $(".take", row).onclick = () => take(current(), row.dataset.way);
  $(".leave", row).onclick = () => leave(current());
  return row;
}

function drawRow(row, sale) {
  const entry = buyer.entries.get(sale.id);
  const isWaiting = entry?.status === "waiting";
  row.dataset.way = wayInto(sale);
  drawSale(row, sale);
  fill(row, { take: ways[row.dataset.way], leave: sale.state === "drawing" ? t("Leave the draw") : t("Leave the line"), terms: termsOf(sale) });

  const mayWork = sale.state === "open" || sale.state === "drawing" || row.dataset.way === "line";
  $(".take", row).classList.toggle("primary", mayWork && !buyer.orders.has(sale.id));
  $(".take", row).ariaDisabled = buyer.busy.has(sale.id);
  show($(".take", row), !isWaiting);
  show($(".leave", row), isWaiting);
  forgetOutdatedRefusals(buyer, sale);
  say($(".note", row), ...standingIn(buyer, sale));

  show($(".proof", row), Boolean(entry && sale.draw_commitment));
  drawFigures($(".proof ul", row), [[t("Your entry"), entry?.id], [t("Commitment"), sale.draw_commitment], [t("Seed"), sale.draw_seed]]);
}

function termsOf({ requires, waiting, state }) {
  const line = waiting && (state === "drawing" ? t("{waiting} entered", { waiting }) : t("{waiting} waiting", { waiting }));
  return [requires && t("Members only"), line].filter(Boolean).map((term) => `· ${term}`).join(" ");
}

// The button works in every state: what is on screen may be a second old, and the service decides.
function take(sale, way) {
  if (way === "owned") return goToOrder(buyer.orders.get(sale.id));
  return act(buyer, sale, async (who) => {
    if (way !== "buy") return who.entries.set(sale.id, await call("POST", `voucher/${sale.id}/entry`, who.caller));
    remember(who, await call("POST", "voucher-order", who.caller, { voucher_id: sale.id }));
    if (who === buyer) orders.restart();
  });
}

async function leave(sale) {
  const who = buyer;
  const question = t("Give up your entry for {title}?", { title: quoted(sale.title) });
  if (!(await confirmed({ question, warning: t("This cannot be undone. You cannot enter it again."), yes: t("Give it up") }))) return;
  await act(who, sale, async () => who.entries.set(sale.id, await call("DELETE", `voucher/${sale.id}/entry`, who.caller)));
}

async function act(who, sale, request) {
  if (who.busy.has(sale.id)) return;
  who.busy.add(sale.id);
  who.refusals.delete(sale.id);
  offers.draw();
  try {
    await request(who);
  } catch (problem) {
    if (problem.order_id) remember(who, { id: problem.order_id, voucher_id: sale.id, status: problem.order_status, version: 0 });
    noteRefusal(who, sale, problem);
  }
  who.busy.delete(sale.id);
  offers.draw();
  await refreshNow();
}

// Reads the entries that may still change, and the orders that are not on the page of orders.
export function refreshStandings(who) {
  return Promise.all(offers.items().flatMap((sale) => [refreshEntry(who, sale), refreshOrder(who, who.orders.get(sale.id))]));
}

async function refreshEntry(who, sale) {
  const held = who.entries.get(sale.id);
  if (!sale.entries || (held && held.status !== "waiting" && held.status !== "lost")) return;
  const entry = await get(`voucher/${sale.id}/entry`, who.caller).catch(nullIfMissing);
  if (who.entries.get(sale.id) === held) who.entries.set(sale.id, entry); // or a click has brought a later one
}

async function refreshOrder(who, order) {
  if (!order || orders.items().some(({ id }) => id === order.id)) return;
  const read = await get(`voucher-order/${order.id}`, who.caller).catch(nullIfMissing);
  if (read) remember(who, read);
  else who.orders.delete(order.voucher_id); // the demo forgets everything when it restarts
}

filter.onchange = offers.restart;
