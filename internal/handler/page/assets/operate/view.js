// The operator's view: the sales and one of them in full, then a search and one order in full.

import { may } from "common/staff.js";
import { found, refreshFound } from "operate/find.js";
import { refreshOrder } from "operate/order.js";
import { refreshSale } from "operate/sale.js";
import { allSales } from "operate/sales.js";

export async function refresh(everything) {
  const reads = may("support", "reader") ? [refreshSale(everything), everything && allSales.refresh()] : [];
  if (everything) reads.push(refreshFound(), refreshOrder().then((order) => order && found.put(order)));
  await Promise.all(reads);
}
