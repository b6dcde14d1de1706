// The merchant's view: check a code, then redeem it. Only one answer says to hand anything over.

import { Problem, call, get, randomName } from "common/api.js";
import { $, fill, onSubmit, show, whileBusy } from "common/dom.js";
import { inWords, price, timeOfDay } from "common/format.js";
import { codeLength, compactCode } from "common/input.js";
import { explain } from "common/problems.js";
import { saleNumber } from "common/sales.js";
import { onStaffChange, staff } from "common/staff.js";
import { t } from "common/words.js";

const [form, answer, use] = [$("#redeem-view form"), $("#redeem-view .answer"), $("#redeem-view .use")];
const input = form.elements.code;

// Each answer has its own sign and words, as well as its colour.
const answers = {
  valid: { sign: "→", headline: t("Valid, not yet redeemed"), use: t("Redeem it") },
  redeemed: { sign: "✓", headline: t("Redeemed. Hand it over.") },
  refused: { sign: "✕", headline: t("Do not hand it over") },
  unknown: { sign: "?", headline: t("No answer yet. Do not hand it over."), use: t("Try again") },
};

// The reference of each redemption that got no answer, by code. Sent again, it tells our own use from another till's.
const unanswered = new Map();
const maxUnanswered = 100;

let visit = {}; // one customer's code; it is replaced when the code or the token changes

export const refresh = () => {};

async function ask(mine, dryRun) {
  const code = compactCode(input.value);
  if (code.length !== codeLength) return draw("refused", "", t("A code has {codeLength} letters and digits, and this has {length}.", { codeLength, length: code.length }));
  const ref = unanswered.get(code) ?? `page-${randomName()}`;
  mine.isCheck = dryRun;
  if (!dryRun) unanswered.set(code, ref);
  if (unanswered.size > maxUnanswered) unanswered.delete(unanswered.keys().next().value);
  try {
    const order = await call("POST", "redemptions", staff.caller, { code, redemption_ref: ref, dry_run: dryRun });
    mine.title ??= await titleOf(order);
    if (mine !== visit) return;
    // Our own redemption is answered even after a refund.
    if (order.status !== "paid") throw new Problem({ code: "order_not_paid", order_status: order.status });
    if (!order.redeemed_at) {
      mine.isCheck = false;
      return draw("valid", mine.title, price(order));
    }
    unanswered.delete(code);
    draw("redeemed", mine.title, t("Redeemed at {time}", { time: timeOfDay(order.redeemed_at) }));
  } catch (problem) {
    if (mine === visit) draw(problem.isOutage ? "unknown" : "refused", "", reasonFor(problem));
  }
}

// A merchant cannot read a hidden sale, and a title that is lost must not hide the answer. The number then stands in.
const titleOf = ({ voucher_id }) => get(`voucher/${voucher_id}`, staff.caller).then((sale) => sale.title, () => saleNumber(voucher_id));

function reasonFor(problem) {
  if (problem.code !== "order_not_paid") return explain(problem);
  return t("The order is {status}.", { status: inWords(problem.order_status).toLowerCase() });
}

function draw(kind, title, reason) {
  answer.dataset.kind = kind;
  show(answer, true);
  fill(answer, { use: "", ...answers[kind], title, reason });
  show(use, "use" in answers[kind]);
  answer.focus(); // not its button, or a scanner's second Enter would redeem the code
  answer.scrollIntoView({ block: "nearest" });
}

function forget() {
  visit = {};
  show(answer, false);
}

onSubmit(form, async () => {
  if (input.readOnly) return;
  forget();
  await ask(visit, true);
});

// Nothing may replace the code while it is being redeemed, or the answer would be lost.
use.onclick = () => whileBusy(use, async () => {
  input.readOnly = true;
  await ask(visit, visit.isCheck).finally(() => (input.readOnly = false));
});

function nextCode() {
  if (input.readOnly) return;
  input.value = "";
  input.focus();
  forget();
}

$("#redeem-view .next-code").onclick = nextCode;

// A scanner types the next customer's code wherever the focus is, and they must not inherit this answer.
answer.onkeydown = (event) => {
  if (/^\w$/.test(event.key) && !event.ctrlKey && !event.metaKey) nextCode();
};
input.addEventListener("input", forget);
onStaffChange(forget);
