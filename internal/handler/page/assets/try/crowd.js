// A crowd of buyers who all click several times at once.

import { asUser, call, randomName } from "common/api.js";
import { auditPanel } from "common/audit.js";
import { $, drawFigures, onSubmit, say } from "common/dom.js";
import { count } from "common/format.js";
import { explain } from "common/problems.js";
import { may, onStaffChange } from "common/staff.js";
import { quoted, t } from "common/words.js";
import { needsAdmin, takeTarget } from "try/target.js";

// A browser opens six connections to a host. More buyers than this would only queue in it.
const buyersAtOnce = 3;
const failedBuyersToStop = 6;

const outcomeNames = { created: t("Order placed"), already_ordered: t("Already ordered"), sold_out: t("Sold out"), refused: t("Otherwise refused"), failed: t("Failed") };
const [form, boxes, verdict] = [$("#crowd form"), $("#crowd .boxes"), $("#crowd .verdict")];
const askForAdmin = t("A new sale needs the admin token, at the top of the page.");

export const audit = auditPanel($("#crowd .books"));

async function send() {
  if (needsAdmin() && !may()) return say(verdict, askForAdmin, "warn");
  const sale = await takeTarget();
  if (!sale) return;
  const run = { sale, name: `crowd-${randomName()}`, tally: {}, buyers: 0, doubleWinners: 0, failedInARow: 0 };
  audit.aim(sale);
  drawOutcomes(run);
  say(verdict, t("The crowd is clicking…"));

  const queue = drawBoxes().entries(); // shared, so each buyer is taken once
  await Promise.all(Array.from({ length: buyersAtOnce }, () => serve(run, queue)));
  say(verdict, ...judge(run));
  audit.aim(sale); // an audit from the middle of the crowd is not its result
  await audit.refresh();
}

async function serve(run, queue) {
  for (const [i, dots] of queue) {
    const outcomes = await Promise.all(dots.map((dot) => click(run, dot, asUser(`${run.name}-${i + 1}`))));
    run.buyers++;
    if (outcomes.filter((outcome) => outcome === "created").length > 1) run.doubleWinners++;
    run.failedInARow = outcomes.every((outcome) => outcome === "failed") ? run.failedInARow + 1 : 0;
    drawOutcomes(run);
    if (run.failedInARow >= failedBuyersToStop) return;
  }
}

async function click(run, dot, caller) {
  let outcome = "created";
  try {
    await call("POST", `voucher-order/seckill/${run.sale.id}`, caller);
  } catch (problem) {
    run[problem.isOutage ? "failure" : "refusal"] = problem;
    outcome = problem.isOutage ? "failed" : problem.code in outcomeNames ? problem.code : "refused";
  }
  run.tally[outcome] = (run.tally[outcome] ?? 0) + 1;
  dot.dataset.outcome = outcome;
  return outcome;
}

// Green is only for a crowd that put the promise to the test.
function judge({ sale, tally, buyers, doubleWinners, failure, refusal }) {
  const { created: orders = 0, failed = 0 } = tally;
  const clicks = Object.values(tally).reduce((sum, n) => sum + n, 0);
  const facts = { sale: t("{title} (sale {id})", { title: quoted(sale.title), id: String(sale.id) }), clicks, buyers, orders, failed, doubleWinners };

  if (doubleWinners > 0) return [t("At {sale}, {doubleWinners|buyer|buyers} got more than one order.", facts), "bad"];
  if (failed === clicks) return [`${t("Every click at {sale} failed, so nothing was tested.", facts)} ${explain(failure)}`, "bad"];
  if (failed > 0) return [t("{failed} of {clicks|click|clicks} at {sale} failed, so only the audit can tell what was sold.", facts), "warn"];
  if (orders === 0) return [`${t("The crowd got nothing from {sale}. It was told:", facts)} ${explain(refusal)}`, "warn"];
  return [t("{clicks|click|clicks} from {buyers|buyer|buyers} made {orders|order|orders} at {sale}. Nobody got two.", facts), "good"];
}

// Draws a box for each buyer, and returns the dots of each.
function drawBoxes() {
  const [buyers, clicks] = [form.elements.buyers.valueAsNumber, form.elements.clicks.valueAsNumber];
  const make = (tag, length) => Array.from({ length }, () => document.createElement(tag));
  boxes.style.setProperty("--clicks", clicks);
  boxes.replaceChildren(...make("span", buyers));
  return [...boxes.children].map((box) => {
    box.append(...make("i", clicks));
    return [...box.children];
  });
}

function drawOutcomes({ tally }) {
  drawFigures($("#crowd .outcomes"), Object.entries(outcomeNames).map(([outcome, name]) => [name, count(tally[outcome] ?? 0), outcome]));
}

onSubmit(form, () => send().catch((problem) => say(verdict, explain(problem), "bad")));
onStaffChange(() => verdict.textContent === askForAdmin && say(verdict));
drawBoxes();
drawOutcomes({ tally: {} });
