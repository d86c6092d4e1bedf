// “Ask again”: puts the decision that is shown to another scorer.

import { post } from "./api.js";
import { answerer, showChoice } from "./choice.js";
import { $, count } from "./dom.js";
import { holdInPlace } from "./steady.js";

const HINT = "Put this request to another scorer: an address, or a player such as random.";
const steadily = holdInPlace($("ask"));

export class AskAgain {
  constructor(view, signal) {
    this.view = view;
    const on = (id, kind, act) => $(id).addEventListener(kind, act, { signal });
    on("ask", "focusin", () => view.stay());
    on("ask", "submit", (event) => {
      event.preventDefault();
      // After Enter in a box, Cancel may be out of sight.
      if (document.activeElement.matches("input")) $("ask").scrollIntoView({ block: "nearest" });
      this.ask($("scorer").value.trim(), $("model").value);
    });
    on("cancel", "click", () => this.cancel());
    on("ask", "keydown", ({ key }) => key === "Escape" && this.waiting && this.cancel());
    signal.addEventListener("abort", () => this.waiting?.abort());
  }

  /** Shows a decision's questions. Another scorer's answer, or the wait for it, lasts until they change. */
  showDecision(decision) {
    const asked = JSON.stringify([decision.n, decision.questions]);
    if (asked === this.asked) return;
    Object.assign(this, { asked, decision });
    steadily(() => this.show(HINT), false);
  }

  async ask(scorer, model) {
    this.view.stay();
    const waiting = new AbortController();
    steadily(() => this.show(`Asking ${scorer}…`, { waiting }));
    try {
      const second = await post("ask", { run: this.view.key, n: this.decision.n, scorer, model }, waiting.signal);
      const text = `${answerer(second.model, second)} answered in ${second.latency}, for ${count(second.billed_tokens)} tokens.`;
      steadily(() => this.show(text, { second }));
    } catch (error) {
      if (!waiting.signal.aborted) steadily(() => this.show(`No answer: ${error.message}`, { isError: true }));
    }
  }

  cancel() {
    steadily(() => this.show("Cancelled."));
  }

  show(text, { waiting, second, isError } = {}) {
    this.waiting?.abort();
    this.waiting = waiting;
    showChoice(this.decision, second);
    $("cancel").disabled = !waiting;
    Object.assign($("asked"), { textContent: text, className: isError ? "error" : "soft", role: isError ? "alert" : "status" });
  }
}
