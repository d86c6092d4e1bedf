// A decision's questions, and the scorer's answers as bars.

import { $, count, fill, make, meter, percent } from "./dom.js";

const TOP = 5;
const TOP_OF_SIDE_QUESTION = 2;
let isUnfolded = false;

/** `second` is another scorer's answer to the same request, if one was asked for. */
export function showChoice(decision, second) {
  const { goal } = decision.scene;
  fill($("goal"), goal && [make("h2", goal.title), make("p.goal", goal.text), goal.note && make("p.soft", goal.note)]);
  const hadFocus = document.activeElement?.id === "unfold";
  const again = () => showChoice(decision, second);
  fill($("questions"), decision.questions.map((asked, index) => question(asked, index ? null : decision, second, again)));
  if (hadFocus) $("unfold")?.focus({ preventScroll: true });
}

function question({ name, instructions, bars, model, ballots }, decision, second, again) {
  const others = second?.shares[name];
  const theirFirst = others && Object.keys(others).reduce((a, b) => (others[b] > others[a] ? b : a));
  const top = decision ? (isUnfolded ? Infinity : TOP) : TOP_OF_SIDE_QUESTION;
  const shown = bars.filter(({ label, votes }, index) => index < top || votes || label === decision?.taken || label === theirFirst);
  const unfold = Object.assign(make("button.quiet", isUnfolded ? "Show fewer" : `Show all ${count(bars.length)}`), { id: "unfold" });
  unfold.addEventListener("click", () => again((isUnfolded = !isUnfolded)));
  const head = (who, when) => make("div", make("span", who), make("small", when));
  return make(
    `div.question${decision ? "" : ".aside"}${others ? ".paired" : ""}`,
    make("h2", instructions, decision && make("span.soft", decision.place)),
    decision?.override && make("p.notice", decision.override),
    // Above the list, where the list's length cannot move it.
    decision && make("div.about", make("p.soft", about(model && answerer(model, decision), ballots)), bars.length > TOP && unfold),
    others && make("div.heads", head(model || "no answer", "in the game"), head(second.models[name], "asked again")),
    make("ol.bars", shown.map((one) => bar(one, one.label === decision?.taken, others))),
  );
}

/** A model's name, with the address of its server if that is known. */
export const answerer = (model, { answered_by: address }) => (address ? `${model} at ${address}` : model);

function about(model, ballots) {
  if (!model) return "";
  if (ballots === 1) return `Bars are the probabilities from ${model}.`;
  return `Asked ${ballots} times, with the options in another order each time. Each answer is a vote, and the most votes win. Bars are the mean probabilities from ${model}.`;
}

function bar({ label, description, buttons, share, votes }, isTaken, others) {
  const gauge = (kind, amount) => make(`div.gauge.${kind}`, meter(kind, amount), make("span.figure", percent(amount)));
  return make(
    isTaken ? "li.taken" : "li",
    make("div.label", make("b", label), isTaken && make("span.pill", "taken"), votes && make("span.votes", votes), buttons && Object.assign(make("kbd", buttons), { title: `Buttons pressed: ${buttons}` })),
    make("div.gauges", gauge("first", share), others && gauge("second", others[label])),
    description && make("div.soft", description),
  );
}
