// Shows the view that the address names, and keeps it up to date.

import { headerMode, serviceURL } from "common/api.js";
import { $, show } from "common/dom.js";
import { follow } from "common/live.js";
import { recheckStaff } from "common/staff.js";
import { language } from "common/words.js";
import * as buy from "buy/view.js";
import * as operate from "operate/view.js";
import * as redeem from "redeem/view.js";
import * as tryIt from "try/view.js";

// A crowd needs many users, which only header mode lets a page invent.
const views = { ...(headerMode && { try: tryIt }), buy, operate, redeem };

function showView() {
  const names = Object.keys(views);
  const chosen = names.find((name) => `#${name}` === location.hash) ?? names[0];
  for (const name of names) {
    show($(`#${name}-view`), name === chosen);
    $(`#views [href="#${name}"]`).ariaCurrent = name === chosen ? "page" : null;
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  show($("#staff"), chosen !== "buy");
  $("#language").href = `?lang=${language === "zh" ? "en" : "zh"}#${chosen}`;
  follow((everything) => Promise.all([views[chosen].refresh(everything), everything && recheckStaff()]));
}

// The second click of a double click, and a key that is held, would land on whatever the first has put there.
function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button:not(nav *)") && ignore(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);

$("#spec").href = serviceURL("openapi.yaml");
$("#language").textContent = language === "zh" ? "English" : "中文";
addEventListener("hashchange", showView);
showView();
