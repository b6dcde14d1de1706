// Finds orders by whatever a customer can tell.

import { call, get, nullIfMissing } from "common/api.js";
import { $, fill, fromTemplate, onSubmit, setText, syncRows } from "common/dom.js";
import { drawBadge, moment, statusOf } from "common/format.js";
import { clearComplaint, codeLength, compactCode, complain, labelOf, readNumber, readText, readTime } from "common/input.js";
import { pagedList } from "common/list.js";
import { watch } from "common/live.js";
import { salesOfOrders } from "common/sales.js";
import { may, onStaffChange, staff } from "common/staff.js";
import { isolated, t } from "common/words.js";
import { chosenOrder, closeOrder, openOrder } from "operate/order.js";

const form = $("#find form");
const inputs = form.elements;
const sales = salesOfOrders();
const rules = {
  voucher_id: (label) => t("{label} must be a whole number above 0.", { label }),
  created_to: (label) => t("{label} must not be before {from}.", { label, from: labelOf(inputs.created_from) }),
};

// A reading is one thing that the clue may be, with the way to list its orders. "1001" may be a user and a payment.
let reading = null;
let searches = 0;

const readOrder = (id) => get(`voucher-order/${id}`, staff.caller);
const pageOf = (order) => ({ items: order ? [order] : [], next_cursor: "" });
const listing = (id, filters) => ({ id, read: (page) => get("voucher-order", staff.caller, { ...filters, ...page, format: "json" }) });
const single = (id, orderID) => ({ id, read: async () => pageOf(orderID && (await readOrder(orderID).catch(nullIfMissing))) });

export const found = pagedList($("#find"), {
  size: 8,
  readPage: (page) => reading.read(page),
  readOne: readOrder,
  whenEmpty: () => (may() ? t("No order matches.") : t("No order matches. Only an admin can search by a code.")),
  create(current) {
    const row = fromTemplate("#choice-row");
    $("button", row).onclick = () => choose(current());
    return row;
  },
  update(row, order) {
    drawBadge($(".badge", row), statusOf(order));
    fill(row, { title: order.user_id, summary: `${isolated(sales.titleOf(order))} · ${moment(order.created_at)}` });
    $("button", row).ariaCurrent = order.id === chosenOrder()?.id;
  },
});

// A search can be costly, so only one that failed is repeated. The open order keeps its own row up to date.
export async function refreshFound() {
  if (found.isBehind()) await found.refresh();
  await sales.load(found.items(), staff.caller).finally(found.draw);
}

function choose(order) {
  openOrder(order);
  found.draw();
}

async function readingsOf(clue) {
  const filters = { voucher_id: readNumber(inputs.voucher_id, 0, ["#"])?.toString(), status: inputs.status.value, created_from: readTime(inputs.created_from), created_to: readTime(inputs.created_to) };
  const mayList = may("support", "reader");
  if (!clue) return mayList ? [listing("", filters)] : [];

  const code = compactCode(clue);
  const hasFormOfCode = code.length === codeLength && /^\w+$/.test(code);
  const candidates = hasFormOfCode ? [single(t("As an order ID"), code)] : [];
  if (mayList && new Blob([clue]).size <= 128) {
    candidates.push(listing(t("As a user ID"), { ...filters, user_id: clue }), listing(t("As a payment reference"), { ...filters, payment_ref: clue }));
  }
  const pages = await Promise.all(candidates.map(({ read }) => read({ limit: 1 })));
  const matches = candidates.filter((_, i) => pages[i].items.length > 0);
  // Unknown codes are rationed, so this comes last.
  return matches.length === 0 && hasFormOfCode && may() ? [single("", await orderIDOf(code))] : matches;
}

// A code that cannot be redeemed still names its order.
async function orderIDOf(code) {
  try {
    return (await call("POST", "redemptions", staff.caller, { code, dry_run: true })).id;
  } catch (problem) {
    return problem.order_id ?? nullIfMissing(problem);
  }
}

async function search() {
  forget();
  const mine = searches;
  try {
    const readings = await readingsOf(readText(inputs.clue));
    if (mine !== searches) return;
    offer(readings.length > 1 ? readings : []);
    reading = readings[0] ?? single("", null);
    await found.refresh();
    if (readings.length === 1 && found.items().length === 1) choose(found.items()[0]);
    await watch(refreshFound());
  } catch (problem) {
    if (mine === searches) complain(form, problem, rules);
  }
}

function offer(readings, chosen = readings[0]) {
  syncRows($("#find .readings"), readings, {
    create: () => document.createElement("button"),
    update(button, one) {
      setText(button, one.id);
      button.ariaPressed = one === chosen;
      button.onclick = () => {
        reading = one;
        offer(readings, one);
        found.clear();
        found.restart().then(() => watch(refreshFound()));
      };
    },
  });
}

function forget() {
  searches++;
  clearComplaint(form);
  offer([]);
  found.clear();
  closeOrder();
}

export function findInSale(id) {
  form.reset();
  inputs.voucher_id.value = id;
  $("#find").focus();
  return search();
}

onSubmit(form, search);
onStaffChange(() => {
  forget();
  const clues = may() ? t("Order ID, user ID, payment reference or code") : may("support", "reader") ? t("Order ID, user ID or payment reference") : t("Order ID");
  fill(form, { clues });
});
