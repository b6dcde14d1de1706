// The warning before a step that cannot be undone.

import { $, fill } from "common/dom.js";

const dialog = $("#confirm");

// It resolves to true only for yes. The focus starts on the way back, so a double Enter does no harm.
export function confirmed({ question, warning, yes }) {
  fill(dialog, { question, warning, yes });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

$(".back", dialog).onclick = () => dialog.close();
$(".yes", dialog).onclick = () => dialog.close("yes");
