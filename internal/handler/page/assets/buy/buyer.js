// Who is buying, and all that the page knows of them.

import { Problem, asBearer, asUser, get, headerMode, later, randomName } from "common/api.js";
import { $, afterTyping, say } from "common/dom.js";
import { refreshNow } from "common/live.js";
import { explain } from "common/problems.js";
import { t } from "common/words.js";

const [input, note] = [$(headerMode ? "#buyer .user" : "#buyer .token"), $("#buyer .note")];

// It is replaced as a whole. A request writes its reply to the buyer who made it, and only the present one is drawn.
export let buyer;

function newBuyer() {
  buyer = {
    caller: headerMode ? asUser(input.value.trim()) : asBearer(input.value),
    // Each of these goes by the sale's ID.
    orders: new Map(),
    entries: new Map(),
    refusals: new Map(),
    busy: new Set(),
  };
  say(note, buyer.caller ? "" : askForName);
}

export const askForName = headerMode ? t("Enter a user ID to buy.") : t("Paste the token that the shop’s login gave you, to buy.");

export const onBuyerChange = (forget) => input.addEventListener("input", forget);

export function remember(who, order) {
  who.orders.set(order.voucher_id, later(who.orders.get(order.voucher_id), order));
}

// A role's token names no user, and would be given everyone's orders as its own.
export async function requireUser(who) {
  who.userID ??= (await get("me", who.caller)).user_id;
  if (!who.userID) throw new Problem({ code: "forbidden", status: 403 });
}

// Bad credentials are told beside their field. Any other failure is passed on.
export async function reportOn(who, reading) {
  try {
    await reading;
    if (who === buyer) say(note);
  } catch (problem) {
    if (![400, 401, 403, 431].includes(problem.status)) throw problem;
    if (who === buyer) say(note, explainToBuyer(problem), "bad");
  }
}

export function explainToBuyer(problem) {
  if (problem.code === "forbidden") return t("This is a staff token, which cannot buy.");
  return problem.field === "X-User-Id" ? t("A user ID can have up to 128 bytes: 128 letters, or 42 Chinese characters.") : explain(problem);
}

// The name outlives the tab, so that a guest finds their orders again. A token never does.
function rememberName() {
  input.value = `guest-${randomName().slice(-6)}`;
  try {
    input.value = localStorage.seckillUser ||= input.value;
    input.addEventListener("input", () => input.value.trim() && (localStorage.seckillUser = input.value));
  } catch {
    // Storage is blocked, and the name lasts for this visit only.
  }
}

if (headerMode) rememberName();
newBuyer();
input.addEventListener("input", newBuyer);
afterTyping(input, refreshNow);
