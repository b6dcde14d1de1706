// The same people and bots in three sales, to show what a draw stops and what it does not.

import { Problem, asUser, call, get, randomName } from "common/api.js";
import { serverNow } from "common/clock.js";
import { $, fill, fromTemplate, onSubmit, say } from "common/dom.js";
import { explain } from "common/problems.js";
import { may, onStaffChange, staff } from "common/staff.js";
import { t } from "common/words.js";

const [people, bots, units] = [90, 10, 10];
const [reactionMs, arrivalsMs, botPauseMs, drawAfterMs] = [250, 1000, 25, 4000];
const maxAsks = 400;

const rounds = [
  { play: firstCome, accounts: 1, name: t("First come, first served"), lesson: t("Speed decides.") },
  { play: draw, accounts: 1, name: t("A draw"), lesson: t("Speed is worthless. Bots win their share, give or take luck.") },
  { play: draw, accounts: 10, name: t("A draw, with ten accounts for each bot"), lesson: t("Each account is a ticket. A limit for each verified phone number stops that.") },
].map((round) => ({ ...round, row: $("#bots ol").appendChild(fromTemplate("#round-row")) }));

const note = $("#bots > .note");
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function gather(accounts) {
  const name = randomName();
  const person = (_, i) => ({ caller: asUser(`person-${name}-${i}`), isBot: false, delayMs: reactionMs + (i * arrivalsMs) / people });
  const bot = (_, i) => ({ caller: asUser(`bot-${name}-${i}`), isBot: true, delayMs: 0 });
  return [...Array.from({ length: bots * accounts }, bot), ...Array.from({ length: people }, person)];
}

// A refusal is one of the results. An outage would falsify them.
function refusalCode(problem) {
  if (problem.isOutage) throw problem;
  return problem.code;
}

// Each way of selling returns its sale's ID and those who took part, with won set.
async function firstCome(terms, crowd, admin) {
  const { id } = await call("POST", "voucher", admin, { ...terms, paused: true });
  const opened = sleep(reactionMs).then(() => call("PATCH", `voucher/${id}`, admin, { paused: false }));
  const buy = ({ caller }) => call("POST", `voucher-order/seckill/${id}`, caller).then(() => "won", refusalCode);

  async function compete(buyer) {
    if (!buyer.isBot) await opened.then(() => sleep(buyer.delayMs));
    let outcome = await buy(buyer);
    for (let asks = 1; outcome === "paused" && asks < maxAsks; asks++) outcome = await sleep(botPauseMs).then(() => buy(buyer));
    return { ...buyer, won: outcome === "won" };
  }
  return { id, entrants: await Promise.all(crowd.map(compete)) };
}

async function draw(terms, crowd, admin) {
  const { id } = await call("POST", "voucher", admin, { ...terms, draw_time: new Date(serverNow() + drawAfterMs) });
  const enter = ({ caller, delayMs }) => sleep(delayMs).then(() => call("POST", `voucher/${id}/entry`, caller));
  const entries = await Promise.all(crowd.map(enter));

  for (let asks = 0; asks < maxAsks; asks++) {
    await sleep(reactionMs);
    if ((await get(`voucher/${id}`)).state === "drawing") continue;
    const drawn = new Map((await get(`voucher/${id}/draw`, null, { limit: 1000 })).items.map((entry) => [entry.id, entry.status]));
    const inTime = crowd.map((entrant, i) => ({ ...entrant, status: drawn.get(entries[i].id) })).filter(({ status }) => status);
    return { id, entrants: inTime.map((entrant) => ({ ...entrant, won: entrant.status === "won" })) };
  }
  throw new Problem({ code: "draw_pending" });
}

function drawRound({ row, name, lesson }, entrants = []) {
  const countBots = (group) => group.filter(({ isBot }) => isBot).length;
  const winners = entrants.filter(({ won }) => won);
  const facts = { bots: countBots(entrants), entrants: entrants.length, taken: countBots(winners), units: winners.length };
  const isPlayed = entrants.length > 0;
  fill(row, { name, lesson: isPlayed ? lesson : "", result: isPlayed ? t("Bots had {bots} of {entrants} accounts, and got {taken} of {units} units.", facts) : "" });

  $(".units", row).replaceChildren(...Array.from({ length: units }, (_, i) => {
    const unit = document.createElement("span");
    if (winners[i]) [unit.className, unit.textContent] = winners[i].isBot ? ["bot", t("bot")] : ["person", t("person")];
    return unit;
  }));
}

async function run() {
  if (!may()) return say(note, t("These sales need the admin token, at the top of the page."), "warn");
  const admin = staff.caller;
  rounds.forEach((round) => drawRound(round));
  say(note);
  for (const round of rounds) {
    fill(round.row, { result: t("Selling…") });
    try {
      const { id, entrants } = await round.play({ title: round.name, stock: units }, gather(round.accounts), admin);
      await call("PATCH", `voucher/${id}`, admin, { hidden: true }); // or it would push the buyers' sales off their first page
      drawRound(round, entrants);
    } catch (problem) {
      drawRound(round);
      return say(note, explain(problem), "bad");
    }
  }
}

onSubmit($("#bots form"), run);
onStaffChange(() => say(note));
rounds.forEach((round) => drawRound(round));
