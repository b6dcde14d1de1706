// One sale: its controls, its plot and its audit.

import { call, get, later, nullIfMissing } from "common/api.js";
import { auditPanel } from "common/audit.js";
import { hasPassed, serverNow } from "common/clock.js";
import { confirmed } from "common/confirm.js";
import { $, fill, say, show, whileBusy } from "common/dom.js";
import { moment } from "common/format.js";
import { refreshNow } from "common/live.js";
import { explain } from "common/problems.js";
import { drawSale, saleNumber } from "common/sales.js";
import { onStaffChange, staff } from "common/staff.js";
import { quoted, t } from "common/words.js";
import { findInSale } from "operate/find.js";
import { addToPlot, clearPlot } from "operate/plot.js";
import { askForTerms } from "operate/terms.js";

const panel = $("#sale");
const note = $(":scope > .note", panel);
const audit = auditPanel($(".books", panel));

let sale = null;
let listener;

export const chosenSale = () => sale;
export const onSaleChange = (tell) => (listener = tell);

export function secrecyOf({ hidden, publish_at }) {
  if (hidden) return t("Hidden");
  return publish_at && !hasPassed(publish_at) ? t("Hidden until {time}", { time: moment(publish_at) }) : "";
}

export function openSale(chosen) {
  if (chosen.id !== sale?.id) {
    sale = chosen;
    clearPlot();
    audit.aim(chosen);
    say(note);
  }
  update(chosen);
  show(panel, true);
  panel.focus();
  refreshNow();
}

export async function refreshSale(everything) {
  const asked = sale;
  if (!asked || asked.state === "gone") return;
  const [read] = await Promise.all([get(`voucher/${asked.id}`, staff.caller).catch(nullIfMissing), everything && audit.refresh()]);
  update(read ?? { ...asked, state: "gone" });
}

function update(read) {
  if (read.id !== sale?.id) return; // another was chosen meanwhile
  if (later(sale, read).updated_at !== sale.updated_at) say(note);
  sale = later(sale, read);
  drawSale(panel, sale);
  fill(panel, {
    number: saleNumber(sale.id),
    secrecy: secrecyOf(sale) && `· ${secrecyOf(sale)}`,
    publish: secrecyOf(sale) ? t("Publish") : t("Hide"),
    pause: sale.paused ? t("Resume") : t("Pause"),
  });
  show($(".end", panel), sale.state !== "ended");
  show($(".delete", panel), sale.stock === sale.total && !sale.entries);
  show($(".buttons", panel), sale.state !== "gone");
  addToPlot(sale);
  listener(sale);
}

// Each action is given the sale as it was shown when its button was pressed.
function onPress(name, action) {
  const button = $(`.${name}`, panel);
  button.onclick = () => whileBusy(button, async () => {
    const shown = sale;
    say(note);
    try {
      await action(shown);
    } catch (problem) {
      if (shown.id === sale?.id) say(note, explain(problem), "bad");
    }
  });
}

const edit = async ({ id }, terms) => update(await call("PATCH", `voucher/${id}`, staff.caller, terms));

async function publish(shown) {
  const isEarly = shown.publish_at && !hasPassed(shown.publish_at);
  const question = t("Publish {title} now?", { title: quoted(shown.title) });
  if (isEarly && !(await confirmed({ question, warning: t("It was to stay hidden until {time}.", { time: moment(shown.publish_at) }), yes: t("Publish") }))) return;
  await edit(shown, { hidden: false, ...(isEarly && { publish_at: null }) });
}

async function end(shown) {
  const question = t("End {title} now?", { title: quoted(shown.title) });
  const warning = t("Nobody else can buy it, and anyone in its line loses. Unpaid orders can still be paid.");
  if (!(await confirmed({ question, warning, yes: t("End now") }))) return;
  // The end must come after the opening, so a sale that has not opened needs that moved too.
  const now = Math.floor(serverNow());
  await edit(shown, { end_time: new Date(now), ...(Date.parse(shown.begin_time) >= now - 1 && { begin_time: new Date(now - 1) }) });
}

async function remove(shown) {
  const question = t("Delete {title}?", { title: quoted(shown.title) });
  if (!(await confirmed({ question, warning: t("This cannot be undone."), yes: t("Delete") }))) return;
  await call("DELETE", `voucher/${shown.id}`, staff.caller);
  update({ ...(shown.id === sale?.id ? sale : shown), state: "gone" });
}

onPress("list-orders", ({ id }) => findInSale(id));
onPress("edit", (shown) => askForTerms(shown, update));
onPress("publish", (shown) => (secrecyOf(shown) ? publish(shown) : edit(shown, { hidden: true })));
onPress("pause", (shown) => edit(shown, { paused: !shown.paused }));
onPress("end", end);
onPress("delete", remove);

onStaffChange(() => {
  sale = null;
  audit.aim(null);
  show(panel, false);
});
