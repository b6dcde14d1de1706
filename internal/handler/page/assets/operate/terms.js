// The form that creates a sale, or edits one.

import { call, randomName } from "common/api.js";
import { serverNow } from "common/clock.js";
import { $, fill, onSubmit } from "common/dom.js";
import { decimalsOf, moment, signsOf } from "common/format.js";
import { asLocalTime, clearComplaint, complain, invalid, labelOf, readNumber, readText, readTime } from "common/input.js";
import { may, onStaffChange, staff } from "common/staff.js";
import { quoted, t } from "common/words.js";

const dialog = $("#terms");
const form = $("form", dialog);
const inputs = form.elements;
const currency = () => inputs.currency.value.normalize("NFKC").trim().toUpperCase();
const decimals = () => decimalsOf(currency());

// How each field is read into the API's units, and written back.
const text = { read: readText };
const whole = { read: readNumber };
const time = { read: readTime, write: asLocalTime };
const tick = { read: (input) => input.checked };
const fields = {
  title: text,
  stock: whole,
  total: whole,
  currency: { read: () => currency() || null },
  price_cents: {
    read: (input) => readNumber(input, decimals(), signsOf(currency())) ?? 0,
    write: (minorUnits) => (minorUnits / 10 ** decimals()).toFixed(decimals()),
  },
  begin_time: { ...time, read: (input) => readTime(input) ?? (draft.sale && new Date(serverNow())) },
  end_time: time,
  pay_within_seconds: {
    read: (input) => (input.value.trim() ? Math.round((60 * readNumber(input, 2)) / 100) : null),
    write: (seconds) => Number((seconds / 60).toFixed(2)),
  },
  draw_time: time,
  waitlist: tick,
  hidden: tick,
  publish_at: time,
  redeem_until: time,
  max_attempts: { read: (input) => readNumber(input) ?? 1 },
  requires: { read: readClaims, write: (claims) => Object.entries(claims).map(([name, values]) => `${name}: ${values.join(", ")}`).join("\n") },
  limit_by: text,
  campaign: text,
  auto_confirm: tick,
};
const fixedOnceMade = ["currency", "limit_by", "campaign", "auto_confirm"];

// The service judges the terms. These say what it wants, in the form's labels, units and time zone.
const between = (least, most) => (label) => t("{label} must be a whole number from {least} to {most}.", { label, least, most });
const inRange = (label) => t("{label} must be in the years 1970 to 9999.", { label });
const rules = {
  title: (label) => t("{label} must have 1 to 200 characters.", { label }),
  stock: between(0, 1e9),
  total: (label) => t("{label} must be a whole number up to {most}, and no less than the orders hold.", { label, most: 1e9 }),
  currency: (label) => t("{label} must be a code of three letters, such as EUR or CNY.", { label }),
  price_cents: (label) => inputs.auto_confirm.checked
    ? t("{label} must be 0 in a sale that needs no payment step.", { label })
    : t("{label} must be a plain number from 0 to {most}, with up to {decimals|decimal|decimals}.", { label, most: 9e9 / 10 ** decimals(), decimals: decimals() }),
  begin_time: inRange,
  end_time: (label) => t("{label} must be after {opens}, which is {time}.", { label, opens: labelOf(inputs.begin_time), time: moment(opening()) }),
  pay_within_seconds: (label) => t("{label} must be a plain number above 0, and at most {most}, which is a year.", { label, most: 525_600 }),
  draw_time: (label) => t("{label} must be in the future, between {opens} and {ends}. It cannot change once anyone has entered.", { label, opens: labelOf(inputs.begin_time), ends: labelOf(inputs.end_time) }),
  publish_at: inRange,
  redeem_until: inRange,
  max_attempts: between(1, 1000),
  requires: (label) => t("{label} needs a claim, a colon and its values on each line, and at most 4 KiB in all.", { label }),
  limit_by: (label) => t("{label} must be the same in all sales of a campaign, and works only if the service has a data key.", { label }),
  campaign: (label) => t("{label} can have up to 128 bytes.", { label }),
};

let draft;

const opening = () => (draft.sale && !isEdited("begin_time") ? draft.sale.begin_time : inputs.begin_time.value || serverNow());
const typed = (input) => (input.type === "checkbox" ? input.checked : input.value);
const isEdited = (name) => inputs[name].validity.badInput || typed(inputs[name]) !== draft.atFirst[name];

// A claim's name may have colons of its own, as in "cognito:groups: gold".
function readClaims(input) {
  const claims = input.value.split("\n").filter((line) => line.trim()).map((line) => {
    const [, name, values] = /^(.+?)(?::\s|：)(.+)$/.exec(line.trim()) ?? /^([^:]+):([^:]+)$/.exec(line.trim()) ?? [];
    if (!name) throw invalid(input);
    return [name.trim(), values.split(/[,，、]/).map((value) => value.trim()).filter(Boolean)];
  });
  if (new Set(claims.map(([name]) => name)).size < claims.length) throw invalid(input);
  return claims.length > 0 ? Object.fromEntries(claims) : null;
}

// sale is null for a new one. A new one that was left half typed is still there.
export function askForTerms(sale, onSaved) {
  if (sale || draft?.sale !== null) begin(sale);
  draft.onSaved = onSaved;
  dialog.showModal();
}

function begin(sale) {
  const terms = sale ?? { stock: 100, max_attempts: 1 };
  form.reset();
  clearComplaint(form);
  for (const [name, { write = String }] of Object.entries(fields)) {
    const input = inputs[name];
    if (input.type === "checkbox") input.checked = Boolean(terms[name]);
    else input.value = terms[name] === undefined ? "" : write(terms[name]);
    input.disabled = Boolean(sale) && (fixedOnceMade.includes(name) || (name === "draw_time" && !sale.draw_time));
  }
  inputs.stock.labels[0].hidden = Boolean(sale);
  inputs.total.labels[0].hidden = !sale;
  fill(dialog, {
    heading: sale ? t("Edit {title}", { title: quoted(sale.title) }) : t("New sale"),
    zone: t("Times are in your time zone, {zone}.", { zone: Intl.DateTimeFormat().resolvedOptions().timeZone }),
  });
  draft = { sale, name: randomName(), atFirst: Object.fromEntries(Object.keys(fields).map((name) => [name, typed(inputs[name])])) };
}

// An edit sends only what was changed, so it keeps the seconds that the form does not show, and a colleague's edits.
function send({ sale, name }) {
  const names = Object.keys(fields).filter((field) => (sale ? isEdited(field) : field !== "total"));
  const terms = Object.fromEntries(names.map((field) => [field, fields[field].read(inputs[field])]));
  if (!sale) return call("POST", "voucher", staff.caller, { ...terms, external_ref: `page-${name}` });
  return names.length > 0 ? call("PATCH", `voucher/${sale.id}`, staff.caller, terms) : sale;
}

onSubmit(form, async () => {
  const mine = draft;
  clearComplaint(form);
  try {
    const saved = await send(mine);
    if (mine !== draft) return;
    draft = undefined;
    dialog.close();
    mine.onSaved(saved);
  } catch (problem) {
    if (problem.code === "total_below_live_orders") problem.field = "total";
    if (mine !== draft || !may()) return;
    if (!dialog.open) dialog.showModal(); // it was closed while the request was under way
    complain(form, problem, rules);
  }
});

// The name lasts until the form changes, so that sending it again cannot open two sales.
form.oninput = () => {
  draft.name = randomName();
  clearComplaint(form);
};
$(".back", dialog).onclick = () => dialog.close();
onStaffChange(() => dialog.close());
