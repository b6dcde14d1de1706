// A paged list whose rows stay where they are. A row that came or went by itself would
// slide another under the pointer, so newcomers wait behind a button, and leavers are marked.

import { later, nullIfMissing } from "common/api.js";
import { $, fromTemplate, say, syncRows } from "common/dom.js";
import { watch } from "common/live.js";

const noPage = { items: [], next_cursor: "", trail: [] };

// create gets a function that returns its row's item as it is by then.
// If eager, newcomers appear by themselves while the pointer is elsewhere.
export function pagedList(root, { size, readPage, readOne, create, update, whenEmpty, eager = false }) {
  root.append(fromTemplate("#paged-list"));
  const [rows, fresh, newer, older] = [$("ul", root), $(".fresh", root), $(".newer", root), $(".older", root)];
  let trail = []; // the cursors that lead to the page that is wanted
  let shown = noPage;
  let latest = null;
  let isAskedFor = false; // the visitor expects other rows
  let reads = 0;

  const find = (id) => shown.items.find((item) => item.id === id);

  async function reread(item) {
    return (await readOne(item.id).catch(nullIfMissing)) ?? { ...item, state: "gone" };
  }

  async function refresh() {
    const mine = ++reads;
    try {
      const page = await readPage({ limit: size, cursor: trail.at(-1) });
      const unlisted = isAskedFor ? [] : shown.items.filter((item) => !page.items.some(({ id }) => id === item.id));
      const others = await Promise.all(unlisted.map(reread));
      if (mine !== reads) return;
      latest = { ...page, trail };
      if (isAskedFor || shown.items.length === 0 || (eager && !rows.matches(":hover"))) adopt();
      else put(...page.items, ...others);
    } catch (problem) {
      if (mine === reads) throw problem; // otherwise a later read speaks for the list
    }
  }

  function adopt() {
    shown = { ...latest, items: latest.items.map((item) => later(find(item.id), item)) };
    isAskedFor = false;
    draw();
  }

  function put(...items) {
    shown = { ...shown, items: shown.items.map((held) => later(held, items.find(({ id }) => id === held.id) ?? held)) };
    draw();
  }

  function draw() {
    syncRows(rows, shown.items, { create: ({ id }) => create(() => find(id)), update });
    say($(".empty", root), latest && shown.items.length === 0 ? whenEmpty() : "");
    fresh.classList.toggle("idle", !latest?.items.some(({ id }) => !find(id)));
    newer.ariaDisabled = shown.trail.length === 0;
    older.ariaDisabled = !shown.next_cursor;
    $("nav", root).classList.toggle("idle", shown.trail.length === 0 && !shown.next_cursor);
  }

  function turnTo(cursors) {
    [trail, isAskedFor] = [cursors, true];
    return watch(refresh());
  }

  function clear() {
    [trail, shown, latest, isAskedFor] = [[], noPage, null, false];
    reads++;
    draw();
  }

  fresh.onclick = () => {
    root.focus({ preventScroll: true });
    adopt();
  };
  newer.onclick = () => shown.trail.length > 0 && turnTo(shown.trail.slice(0, -1));
  older.onclick = () => shown.next_cursor && turnTo([...shown.trail, shown.next_cursor]);
  draw();
  return { refresh, put, draw, clear, restart: () => turnTo([]), isBehind: () => isAskedFor, items: () => shown.items };
}
