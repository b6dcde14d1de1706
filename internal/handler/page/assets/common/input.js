// Reads what people type. A reader throws if its field cannot be understood, as the service would.

import { Problem } from "common/api.js";
import { $, say } from "common/dom.js";
import { explain } from "common/problems.js";
import { quoted, t } from "common/words.js";

export const invalid = (input) => new Problem({ code: "invalid_request", field: input.name });

// A Chinese keyboard types wide digits and stops, and pasted text brings invisible marks.
const narrow = (text) => text.normalize("NFKC").replaceAll("。", ".").replace(/\p{Cf}/gu, "").trim();

// An order's ID or a code, however it was grouped or misread.
export const compactCode = (text) => narrow(text).replace(/[\s\p{Dash}#]/gu, "").toLowerCase().replaceAll("o", "0").replace(/[il]/g, "1");

// Each of these returns null for an empty field.
export const readText = (input) => input.value.trim() || null;

// Returns a whole number of units of 10^-decimals. "1,299" may be either, so it is taken only if there are no decimals.
export function readNumber(input, decimals = 0) {
  const text = narrow(input.value);
  if (!text) return null;
  if (/^[1-9]\d{0,2}( \d{3})+$/.test(text) || (decimals === 0 && /^[1-9]\d{0,2}(,\d{3})+$/.test(text))) return Number(text.replace(/\D/g, "")) * 10 ** decimals;
  const [, whole, fraction = ""] = /^(\d*)(?:(?:\.|,(?!\d{3}$))(\d+))?$/.exec(text.replace(/,(?=\d{3}(,\d{3})*\.)/g, "")) ?? [];
  if (whole === undefined || (fraction.length > decimals && (fraction.length >= 3 || /[1-9]/.test(fraction.slice(decimals))))) throw invalid(input);
  return Number(whole + fraction.padEnd(decimals, "0").slice(0, decimals));
}

// A time that is half filled in, or that the clocks skip in spring, is refused.
export function readTime(input) {
  if (!input.value && !input.validity.badInput) return null;
  const time = new Date(input.value);
  if (Number.isNaN(time.getTime()) || asLocalTime(time) !== input.value) throw Object.assign(invalid(input), { isUnreadable: true });
  return time.toISOString();
}

// The value of a datetime-local field.
export function asLocalTime(instant) {
  if (!instant) return "";
  const time = new Date(instant);
  return new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export const labelOf = (input) => quoted($("span", input.labels[0]).textContent);

// Says what is wrong in the form's own words. Each rule describes the field of its name, given that field's label.
export function complain(form, problem, rules) {
  const input = problem.field && form.elements.namedItem(problem.field);
  const rule = problem.isUnreadable ? unreadableTime : rules[problem.field];
  say($(".note", form), input && rule ? rule(labelOf(input)) : explain(problem), "bad");
  if (!input) return;
  input.closest("details")?.setAttribute("open", "");
  input.ariaInvalid = "true";
  input.focus();
}

export function clearComplaint(form) {
  say($(".note", form));
  for (const input of form.elements) input.ariaInvalid = null;
}

const unreadableTime = (label) => t("{label} needs a whole date and time that exists in your time zone.", { label });
