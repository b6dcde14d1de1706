// The audit of one sale, read again for as long as it is on screen.

import { get } from "common/api.js";
import { $, drawFigures, fromTemplate, say } from "common/dom.js";
import { amount, count } from "common/format.js";
import { explain } from "common/problems.js";
import { may, onStaffChange, staff } from "common/staff.js";
import { t } from "common/words.js";

// An audit counts every order. The page rests this many times as long as the last one took.
const restFactor = 10;

export function auditPanel(root) {
  root.append(fromTemplate("#audit"));
  const [figures, note] = [$("ul", root), $(".note", root)];
  let job = { sale: null };

  function aim(sale) {
    job = { sale, notBefore: 0 };
    drawFigures(figures, []);
    if (!sale) say(note, t("The audit appears here after a crowd."));
    else say(note, may("reader") ? "" : t("The audit needs an admin’s or a reader’s token."));
  }

  async function refresh() {
    const [mine, began] = [job, performance.now()];
    if (!mine.sale || !may("reader") || began < mine.notBefore) return;
    mine.notBefore = Infinity;
    try {
      const audit = await get(`voucher/${mine.sale.id}/audit`, staff.caller);
      mine.notBefore = began + restFactor * (performance.now() - began);
      if (mine === job) draw(audit, mine.sale);
    } catch (problem) {
      mine.notBefore = 0;
      if (mine !== job) return;
      drawFigures(figures, []);
      say(note, problem.isOutage ? t("The audit could not be read. The page keeps trying.") : explain(problem), "warn");
    }
  }

  function draw(audit, { currency }) {
    const { stock, live_orders, total } = audit;
    drawFigures(figures, [
      [t("Orders"), count(audit.orders)],
      [t("Buyers with two"), count(audit.duplicate_users)],
      [t("Left + sold = total"), `${count(stock)} + ${count(live_orders)} ${stock + live_orders === total ? "=" : "≠"} ${count(total)}`],
      [t("Unpaid"), count(audit.orders_by_status.unpaid)],
      [t("Takings"), audit.paid_cents ? amount(audit.paid_cents, currency) : undefined],
    ]);
    if (audit.ok) say(note, t("The audit passed."), "good");
    else say(note, t("The audit failed: {violations}", { violations: audit.violations.join("; ") }), "bad");
  }

  onStaffChange(() => aim(job.sale));
  aim(null);
  return { aim, refresh };
}
