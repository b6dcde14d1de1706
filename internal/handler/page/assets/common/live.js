// Keeps the visible view up to date, and says so while it cannot.

import { $, setText } from "common/dom.js";
import { explain } from "common/problems.js";
import { t } from "common/words.js";

const pollMs = 1000;

// Sales come from the service's cache. All else costs a query, and is read less often.
const roundsPerFullRead = 3;

let refresh;

// refreshView is told whether to read everything, or only the sales.
export function follow(refreshView) {
  refresh = refreshView;
  refreshNow();
}

export const refreshNow = () => watch(refresh(true));

// Every read that no one has asked for ends here, so that its failure is shown and is not final.
export async function watch(reading) {
  try {
    await reading;
    return true;
  } catch (problem) {
    const reason = explain(problem);
    setText($("#outage"), problem.isOutage ? t("The service is not answering, so this page may be out of date. It keeps trying.") : reason);
    return false;
  }
}

// The next round waits for this one, so a slow service is not buried in polls.
async function poll(round) {
  try {
    const everything = round % roundsPerFullRead === 0 || $("#outage").textContent !== "";
    if (!document.hidden && (await watch(refresh(everything))) && everything) setText($("#outage"), "");
  } finally {
    setTimeout(poll, pollMs, round + 1);
  }
}

setTimeout(poll, pollMs, 1);
document.addEventListener("visibilitychange", () => document.hidden || refreshNow());
