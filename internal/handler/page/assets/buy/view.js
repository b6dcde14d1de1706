// The buyer's view: what is on, and their own orders.

import { buyer, onBuyerChange, reportOn, requireUser } from "buy/buyer.js";
import { offers, refreshStandings } from "buy/offers.js";
import { orders, refreshOrders } from "buy/orders.js";

export async function refresh(everything) {
  const who = buyer;
  const sales = offers.refresh();
  await Promise.all([sales, everything && who.caller && reportOn(who, refreshOwn(who, sales))]);
}

async function refreshOwn(who, sales) {
  await requireUser(who);
  try {
    await Promise.all([refreshOrders(who), sales.then(() => refreshStandings(who))]);
  } finally {
    offers.draw();
  }
}

onBuyerChange(() => {
  orders.clear();
  offers.draw();
});
