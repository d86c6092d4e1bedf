// What the scorer was sent, and what it answered.

import { $, count, fill, make, meter, percent } from "./dom.js";

const TOP = 5;
const TOP_OF_ASIDE = 2;
let isUnfolded = false;

/** `second` is another scorer's answer to the same request, if one was asked for. */
export function showChoice(moment, player, second) {
  const page = moment.state.walkthrough;
  fill($("step"), page && [make("h2", page.chapter), make("p.goal", page.goal), page.note && make("p.soft", page.note)]);
  const hadFocus = document.activeElement?.id === "unfold";
  const again = () => showChoice(moment, player, second);
  fill($("questions"), moment.questions.map((asked, index) => question(asked, index ? null : moment, player, second, again)));
  if (hadFocus) $("unfold")?.focus();
}

export function showState(moment) {
  fill($("state"), value(moment.state));
}

function question({ name, instructions, bars }, moment, player, second, again) {
  const others = second?.shares[name];
  const theirFirst = others && Object.keys(others).reduce((a, b) => (others[b] > others[a] ? b : a));
  const top = moment ? (isUnfolded ? Infinity : TOP) : TOP_OF_ASIDE;
  const shown = bars.filter(({ label }, index) => index < top || label === moment?.taken || label === theirFirst);
  const unfold = Object.assign(make("button.quiet", isUnfolded ? "Show the top options" : `Show all ${count(bars.length)} options`), { id: "unfold" });
  unfold.addEventListener("click", () => again((isUnfolded = !isUnfolded)));
  return make(
    `div.question${moment ? "" : ".aside"}${others ? ".paired" : ""}`,
    make("h2", instructions, moment && make("span.soft", moment.place)),
    moment?.override && make("p.notice", moment.override),
    others && make("div.heads", make("span", player), make("span", second.model)),
    make("ol.bars", shown.map((one) => bar(one, one.label === moment?.taken, others))),
    moment && bars.length > TOP && unfold,
  );
}

function bar({ label, about, buttons, share }, isTaken, others) {
  const gauge = (kind, amount) => make("div.gauge", meter(kind, amount), make("span.figure", percent(amount)));
  return make(
    isTaken ? "li.taken" : "li",
    make("div.label", make("b", label), isTaken && make("span.pill", "taken"), buttons && Object.assign(make("kbd", buttons), { title: buttons })),
    make("div.gauges", gauge("first", share), others && gauge("second", others[label])),
    about && make("div.soft", about),
  );
}

function value(fact) {
  if (fact === null || typeof fact !== "object") return String(fact);
  if (Array.isArray(fact)) {
    const isBrief = fact.every((one) => typeof one !== "object" && String(one).length < 24);
    return isBrief ? fact.join(" · ") || "none" : make("ul", fact.map((one) => make("li", value(one))));
  }
  return make("dl", Object.entries(fact).flatMap(([name, inner]) => [make("dt", name), make("dd", value(inner))]));
}
