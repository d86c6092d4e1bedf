// Shows what the address's fragment names: #all, #run=KEY, or #run=KEY&n=12.

import { get, pause } from "./api.js";
import { $, showError } from "./dom.js";
import { showBatch } from "./batch.js";
import { RunView } from "./run.js";

let leaving = new AbortController();
let view = null;

async function route() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const n = Number(wanted.get("n")) || null;
  if (view && n && wanted.get("run") === view.key) return view.jump(n);
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  view = null;
  try {
    const { cards } = await get("runs", { most: 2 });
    if (signal.aborted) return;
    const only = cards.length === 1 && !wanted.has("all") ? cards[0].key : null;
    const key = wanted.get("run") ?? only;
    $("back").hidden = !key;
    $("batch").hidden = Boolean(key);
    $("run").hidden = true;
    if (key) view = new RunView(key, n, signal);
    else showBatch(signal);
    // The first game of a batch may not have begun.
    while (!cards.length && !key && !signal.aborted) {
      await pause(500);
      if ((await get("runs", { most: 1 })).cards.length && !signal.aborted) return route();
    }
  } catch (error) {
    if (signal.aborted) return;
    showError(error.message);
    await pause(1000);
    if (!signal.aborted) route();
  }
}

addEventListener("hashchange", route);
route();
