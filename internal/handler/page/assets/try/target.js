// The sale at which the crowd is sent. Once there is a choice, only the visitor changes it.

import { call, get } from "common/api.js";
import { confirmed } from "common/confirm.js";
import { $, setText, syncRows } from "common/dom.js";
import { inWords } from "common/format.js";
import { staff } from "common/staff.js";
import { isolated, quoted, t } from "common/words.js";

const select = $("#crowd select");
const newSale = { id: "new" };
const isDemo = (sale) => sale.id === 1 && sale.title === "Demo voucher";

let offered = [];

const chosen = () => offered.find((sale) => String(sale.id) === select.value);

export async function refreshTargets() {
  const { items } = await get("voucher", null, { limit: 20 });
  const isFirst = offered.length === 0;
  if (!isFirst && document.activeElement === select) return; // its list may be open under the pointer

  const kept = isFirst || chosen() === newSale || items.some(({ id }) => id === chosen().id) ? [] : [{ ...chosen(), state: null }];
  offered = [newSale, ...[...items, ...kept].sort((a, b) => b.id - a.id)];
  syncRows(select, offered, { create: (sale) => new Option("", sale.id), update: (option, sale) => setText(option, labelOf(sale)) });
  if (isFirst) select.value = (items.find((sale) => isDemo(sale) && sale.state === "open") ?? newSale).id;
}

function labelOf(sale) {
  if (sale === newSale) return t("A new sale of 100 units");
  return [`#${sale.id}`, isolated(sale.title), sale.state && inWords(sale.state)].filter(Boolean).join(" · ");
}

export const needsAdmin = () => (chosen() ?? newSale) === newSale;

// Returns null if the visitor thinks better of it.
export async function takeTarget() {
  if (needsAdmin()) return call("POST", "voucher", staff.caller, { title: t("Crowd test"), stock: 100 });
  const sale = chosen();
  const isWanted = isDemo(sale) || (await confirmed({
    question: t("Send a crowd at {title}?", { title: quoted(sale.title) }),
    warning: t("Its orders are real, and it may buy the sale out."),
    yes: t("Send the crowd"),
  }));
  return isWanted ? sale : null;
}
