// Helpers that update the page in place. Text is only ever set as text, and a
// row is never rebuilt, so an update cannot disturb focus or a selection.

export const $ = (selector, root = document) => root.querySelector(selector);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// fill(row, { title: "Tea" }) sets the text of the row's .title.
export function fill(root, texts) {
  for (const [name, text] of Object.entries(texts)) setText($(`.${name}`, root), text);
}

// Lets a screen reader say which row a button belongs to.
export function describeButtons(row, titleID) {
  $(".title", row).id = titleID;
  for (const button of row.querySelectorAll("button")) button.setAttribute("aria-describedby", titleID);
}

// A tone is "good", "warn", "bad" or none.
export function say(note, text = "", tone = "") {
  setText(note, text);
  note.dataset.tone = tone;
}

// A focused button that vanished would send the keyboard back to the top of the page.
export function show(element, visible) {
  if (!visible && element.contains(document.activeElement)) {
    element.parentElement.closest("[tabindex]").focus({ preventScroll: true });
  }
  element.hidden = !visible;
}

// Makes list's children match items, which keep their relative order.
export function syncRows(list, items, { create, update }) {
  const keys = new Set(items.map((item) => String(item.id)));
  for (const row of [...list.children]) {
    if (keys.has(row.dataset.key)) continue;
    show(row, false);
    row.remove();
  }
  const rows = new Map([...list.children].map((row) => [row.dataset.key, row]));
  let next = list.firstElementChild;
  for (const item of items) {
    const row = rows.get(String(item.id)) ?? list.insertBefore(create(item), next);
    row.dataset.key = item.id;
    update(row, item);
    next = row.nextElementSibling;
  }
}

// Draws [label, value] pairs, but for those with no value.
export function drawFigures(list, figures) {
  const items = figures.filter(([, value]) => value !== undefined).map(([id, value, outcome]) => ({ id, value, outcome }));
  syncRows(list, items, {
    create: () => fromTemplate("#figure-row"),
    update(row, { id, value, outcome }) {
      if (outcome) $("i", row).dataset.outcome = outcome;
      fill(row, { label: id, value });
    },
  });
}

// Runs one action at a time for each button. It is marked rather than disabled, which would drop the focus.
export async function whileBusy(button, action) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  try {
    await action();
  } finally {
    button.ariaDisabled = null;
  }
}

export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    whileBusy($("button:not([type])", form), action);
  };
}

export function afterTyping(input, action) {
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(action, 300);
  });
}
