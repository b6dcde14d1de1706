// The staff token, and the roles that the service says it has.

import { asBearer, get } from "common/api.js";
import { $, afterTyping, say, show } from "common/dom.js";
import { refreshNow } from "common/live.js";
import { explain } from "common/problems.js";
import { locale, t } from "common/words.js";

export const roleNames = { admin: t("admin"), payment: t("payment"), support: t("support"), merchant: t("merchant"), reader: t("reader") };
const [input, demo, note] = [$("#staff input"), $("#staff .demo"), $("#staff .note")];
const nobody = { caller: null, roles: [] };
const listeners = [];

// It is nobody until the service has confirmed the token.
export let staff = nobody;

// An admin has every role. The style sheet applies the same rule to data-for.
export const may = (...roles) => ["admin", ...roles].some((role) => staff.roles.includes(role));

// forget must drop whatever the last token was shown.
export const onStaffChange = (forget) => listeners.push(forget);

function become(next) {
  if (next.roles.join() === staff.roles.join()) return;
  staff = next.roles.length > 0 ? next : nobody;
  document.documentElement.dataset.roles = staff.roles.join(" ");
  listeners.forEach((forget) => forget());
  refreshNow();
}

// A token can expire, and a check can fail, so this is repeated.
export async function recheckStaff() {
  const typed = input.value;
  const caller = asBearer(typed);
  if (!caller) return;
  try {
    const { roles, user_id } = await get("me", caller);
    if (typed !== input.value) return;
    become({ caller, roles, userID: user_id });
    if (roles.length === 0) return say(note, t("This token has no role."), "bad");
    say(note, t("Role: {roles}", { roles: new Intl.ListFormat(locale).format(roles.map((role) => roleNames[role] ?? role)) }), "good");
  } catch (problem) {
    if (typed !== input.value || (problem.isOutage && staff !== nobody)) return;
    become(nobody);
    say(note, explain(problem), "bad");
  }
}

function edited() {
  become(nobody);
  say(note);
  show(demo, input.value === "");
}

input.addEventListener("input", edited);
afterTyping(input, recheckStaff);
demo.onclick = () => {
  input.value = "demo";
  input.focus();
  edited();
  recheckStaff();
};
