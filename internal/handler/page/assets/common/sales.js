// What every view shows of a sale, and the sales that orders point to.

import { get, nullIfMissing } from "common/api.js";
import { hasPassed, setCountdown } from "common/clock.js";
import { $, fill } from "common/dom.js";
import { count, drawBadge, price } from "common/format.js";
import { t } from "common/words.js";

export function drawSale(root, sale) {
  drawBadge($(".badge", root), sale.state);
  fill(root, { title: sale.title, stock: count(sale.stock), total: t("of {total} left", sale), price: price(sale) });
  $(".bar span", root).style.width = `${sale.total ? (100 * sale.stock) / sale.total : 0}%`;

  const countdown = $(".countdown", root);
  if (sale.state === "ended" || sale.state === "gone") setCountdown(countdown, null);
  else if (!hasPassed(sale.begin_time)) setCountdown(countdown, sale.begin_time, (time) => t("Opens in {time}", { time }));
  else if (sale.state === "drawing") setCountdown(countdown, sale.draw_time, (time) => t("Draw in {time}", { time }));
  else setCountdown(countdown, sale.end_time, (time) => t("Ends in {time}", { time }));
}

export const saleNumber = (id) => t("Sale {id}", { id: String(id) });

// Holds the sales of the orders on screen. Each load reads them again, so one that was lost comes next time.
export function salesOfOrders() {
  let known = new Map();
  let loads = 0;
  return {
    of: (order) => known.get(order.voucher_id),
    titleOf: (order) => known.get(order.voucher_id)?.title ?? saleNumber(order.voucher_id),
    async load(orders, caller) {
      const [mine, ids] = [++loads, [...new Set(orders.map((order) => order.voucher_id))]];
      const reads = await Promise.allSettled(ids.map((id) => get(`voucher/${id}`, caller).catch(nullIfMissing)));
      if (mine !== loads) return;
      known = new Map(ids.map((id, i) => [id, reads[i].value ?? known.get(id)]));
      const failed = reads.find(({ reason }) => reason);
      if (failed) throw failed.reason;
    },
  };
}
