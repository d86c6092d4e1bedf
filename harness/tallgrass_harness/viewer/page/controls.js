// Binds a run's buttons and keys.

import { $ } from "./dom.js";

export function bindControls(view, signal) {
  const on = (id, kind, act) => $(id).addEventListener(kind, act, { signal });
  on("play", "click", () => view.play(!view.isPlaying));
  on("previous", "click", () => view.jump(view.n - 1));
  on("next", "click", () => view.jump(view.n + 1));
  on("latest", "click", () => view.goLive());
  on("scrubber", "input", () => view.jump($("scrubber").valueAsNumber));
  on("speed", "change", () => view.play(view.isPlaying));
  addEventListener("keydown", (event) => onKey(view, event), { signal });
}

function onKey(view, event) {
  const { target, key, shiftKey } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !view.rows.length) return;
  if (key === "Escape" && !$("ask").contains(target)) view.history.clearSearch();
  if (target.matches("input:not([type=range]), select")) return key === "Escape" && target.blur();
  if (key === " " && target.matches("button, summary")) return;
  const stride = shiftKey ? 10 : 1;
  const speed = (by) => {
    const select = $("speed");
    select.selectedIndex = Math.max(0, Math.min(select.length - 1, select.selectedIndex + by));
    view.play(view.isPlaying);
  };
  const keys = {
    " ": () => view.play(!view.isPlaying),
    ArrowLeft: () => view.jump(view.n - stride),
    ArrowRight: () => view.jump(view.n + stride),
    Home: () => view.jump(1),
    End: () => (view.isLive ? view.goLive() : view.jump(view.rows.length)),
    "-": () => speed(-1),
    "+": () => speed(1),
    "=": () => speed(1),
    "/": () => $("search").focus(),
  };
  const mark = view.head.marks.find((one) => one.key === key.toLowerCase());
  const act = mark ? () => view.history.goToNext(view.history.marked(mark), shiftKey) : keys[key];
  if (!act) return;
  event.preventDefault();
  act();
}
