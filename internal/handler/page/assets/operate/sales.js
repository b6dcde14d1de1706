// The list from which an operator picks a sale.

import { get } from "common/api.js";
import { $, fill, fromTemplate } from "common/dom.js";
import { drawBadge } from "common/format.js";
import { pagedList } from "common/list.js";
import { saleNumber } from "common/sales.js";
import { onStaffChange, staff } from "common/staff.js";
import { t } from "common/words.js";
import { chosenSale, onSaleChange, openSale, secrecyOf } from "operate/sale.js";
import { askForTerms } from "operate/terms.js";

export const allSales = pagedList($("#all-sales"), {
  size: 8,
  readPage: (page) => get("voucher", staff.caller, page),
  readOne: (id) => get(`voucher/${id}`, staff.caller),
  whenEmpty: () => t("There are no sales yet."),
  create(current) {
    const row = fromTemplate("#choice-row");
    $("button", row).onclick = () => openSale(current());
    return row;
  },
  update(row, sale) {
    drawBadge($(".badge", row), sale.state);
    fill(row, { title: sale.title, summary: [saleNumber(sale.id), t("{stock} of {total} left", sale), secrecyOf(sale)].filter(Boolean).join(" · ") });
    $("button", row).ariaCurrent = sale.id === chosenSale()?.id;
  },
});

$("#all-sales .new").onclick = () => askForTerms(null, (sale) => {
  openSale(sale);
  allSales.restart();
});
onSaleChange(allSales.put);
onStaffChange(allSales.clear);
