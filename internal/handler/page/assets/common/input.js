// Reads what people type. A reader throws if its field cannot be understood, as the service would.

import { Problem } from "common/api.js";
import { $, say } from "common/dom.js";
import { explain } from "common/problems.js";
import { quoted, t } from "common/words.js";

export const invalid = (input) => new Problem({ code: "invalid_request", field: input.name });

// A Chinese keyboard types wide digits and stops, and pasted text brings invisible marks.
const narrow = (text) => text.normalize("NFKC").replaceAll("。", ".").replace(/\p{Cf}/gu, "").trim();

export const codeLength = 20; // as an order's ID

// An order's ID or a code, however it was labelled, grouped or misread.
export const compactCode = (text) => narrow(text).replace(/^.*:|[\s\p{Dash}#]/gu, "").toLowerCase().replaceAll("o", "0").replace(/[il]/g, "1");

// Each of these returns null for an empty field.
export const readText = (input) => input.value.trim() || null;

// Returns a whole number of units of 10^-decimals. signs may stand around it, as "#" or "€" do.
export function readNumber(input, decimals = 0, signs = []) {
  const text = signs.reduce((rest, sign) => rest.replace(narrow(sign), ""), narrow(input.value)).trim();
  if (!input.value.trim()) return null;

  // "1,299" may be a thousand or one, so its comma groups digits only where it cannot be the decimal mark.
  const isGrouped = /^[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?$/.test(text) && (decimals === 0 || !/^\d+,\d{3}$/.test(text));
  const [, whole, fraction = ""] = /^(\d+|(?=\.))(?:(?:\.|,(?!\d{3}))(\d+))?$/.exec(isGrouped ? text.replace(/[, ]/g, "") : text) ?? [];

  // Spare zeros are harmless, but three of them may be a group.
  const isTooFine = fraction.length > decimals && (fraction.length >= 3 || /[1-9]/.test(fraction.slice(decimals)));
  if (whole === undefined || isTooFine) throw invalid(input);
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
  const note = $(".note", form);
  if (input) {
    input.closest("details")?.setAttribute("open", "");
    input.labels[0].after(note); // on a phone, the form's end is out of sight
    input.ariaInvalid = "true";
    input.focus();
  }
  say(note, input && rule ? rule(labelOf(input)) : explain(problem), "bad");
  note.scrollIntoView({ block: "nearest" });
}

export function clearComplaint(form) {
  say(form.insertBefore($(".note", form), $(".buttons", form)));
  for (const input of form.elements) input.ariaInvalid = null;
}

const unreadableTime = (label) => t("{label} needs a whole date and time that exists in your time zone.", { label });
