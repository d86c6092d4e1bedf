// The game's own side of the page: teams, health and badges.

import { $, fill, make, meter } from "./dom.js";

const BADGES = 16;

export function showGame(moment) {
  fill($("sides"), moment.sides.map(side));
  fill($("told"), moment.told.map((text) => make("li", text)));
  $("team").hidden = moment.badges === null;
  fill($("badges"), badges(moment.badges));
  fill($("party"), moment.party.map((mon) => member(mon)));
  fill($("totals"), Object.entries(moment.totals).map(([name, value]) => make("div", make("dt", name), make("dd", value))));
}

export function badges(held) {
  const pips = Array.from({ length: BADGES }, (_, index) => make(index < held ? "i.held" : "i"));
  return make("div.badges", make("span", pips), `${held} of ${BADGES}`);
}

export const shortSide = ({ title, active }) => make("ul.party", member(active ?? { name: title, health: null }));

function side({ title, active, types, bench, unseen, conditions }) {
  const hidden = Array.from({ length: unseen }, () => make("li.unseen", "not seen"));
  return make(
    "div.side",
    make("h2", title, make("span.soft", conditions)),
    active && make("ul.party.active", member(active, types)),
    make("ul.bench", bench.map((mon) => member(mon)), hidden),
  );
}

function member({ name, level, health, note }, types) {
  const kind = health > 0.5 ? "well" : health > 0.2 ? "hurt" : "weak";
  return make(
    health === 0 ? "li.fainted" : "li",
    make("b", name || "–"),
    make("span.soft", [level && `Lv ${level}`, types, note].filter(Boolean).join(" · ")),
    health !== null && [meter(kind, health), make("span.figure", health ? `${Math.max(1, Math.round(100 * health))}%` : "out")],
  );
}
