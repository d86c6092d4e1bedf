// How the game stands: the shapes that its panel gives, and the facts that were sent.

import { $, fill, make, meter } from "./dom.js";

// More are given as a count alone.
const MOST_PIPS = 32;

export function showScene({ scene, ending, events, facts, totals, is_plain: isPlain }) {
  fill($("sides"), scene.sides.map(side));
  fill($("events"), events.map((event) => make("li", fact(event))));
  fill($("ending"), ending);
  $("game").hidden = isPlain && !events.length && !ending;
  $("team").hidden = !scene.badges && !scene.party.length;
  fill($("badges"), scene.badges && badges(scene.badges));
  fill($("party"), scene.party.map(member));
  fill($("totals"), Object.entries(totals).map(([name, value]) => make("div", make("dt", name), make("dd", value))));
  fill($("state"), fact(facts));
  // A game with nothing of its own to draw has its facts in that place.
  $("run").classList.toggle("plain", isPlain);
  if (isPlain && $("sent").parentNode !== $("left")) $("left").prepend($("sent"));
  if (!isPlain && $("sent").parentNode !== $("middle")) $("middle").append($("sent"));
}

export function badges({ held, total, name }) {
  const pips = Array.from({ length: total > MOST_PIPS ? 0 : total }, (_, index) => make(index < held ? "i.held" : "i"));
  return Object.assign(make("div.badges", make("span", pips), `${held} of ${total}`), { title: name });
}

export const shortSide = ({ title, active }) => make("ul.party", member(active ?? { name: title, health: null }));

function side({ title, active, bench, unseen, note }) {
  const hidden = Array.from({ length: unseen }, () => make("li.unseen", "not seen"));
  return make(
    "div.side",
    make("h2", title, make("span.soft", note)),
    active && make("ul.party.active", member(active)),
    make("ul.bench", bench.map(member), hidden),
  );
}

function member({ name, health, rank, note }) {
  const kind = health > 0.5 ? "well" : health > 0.2 ? "hurt" : "weak";
  return make(
    health === 0 ? "li.out" : "li",
    make("b", name || "–"),
    make("span.soft", [rank, note].filter(Boolean).join(" · ")),
    health !== null && [meter(kind, health), make("span.figure", health ? `${Math.max(1, Math.round(100 * health))}%` : "out")],
  );
}

function fact({ kind, text, parts }) {
  if (kind === "block") return make("pre", text);
  if (kind === "list") return make("ul", parts.map((part) => make("li", fact(part))));
  if (kind === "fields") return make("dl", parts.flatMap((part) => [make("dt", part.name), make("dd", fact(part))]));
  return text;
}
