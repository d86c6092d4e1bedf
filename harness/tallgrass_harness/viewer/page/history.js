// The list of choices, and the ways to find one: marks and search.

import { get } from "./api.js";
import { $, complain, count, fill, make, percent } from "./dom.js";

const RECENT = 40;
const MOST_FOUND = 200;
// Each kind of mark, with its key and its name in Gold and in Showdown.
export const MARKS = {
  badge: { key: "b", gold: "Badges and endings" },
  catch: { key: "t", gold: "Catches" },
  "knock-out": { key: "k", showdown: "Knock-outs" },
  loss: { key: "l", gold: "Losses", showdown: "Losses" },
  override: { key: "o", gold: "Overrides", showdown: "Overrides" },
  close: { key: "c", gold: "Close calls", showdown: "Close calls" },
};

export class History {
  constructor(view, signal) {
    this.view = view;
    this.found = null;
    $("search").value = $("found").textContent = "";
    fill($("jumps"));
    $("search").addEventListener("input", () => this.search(), { signal });
    $("search").addEventListener("keydown", (event) => event.key === "Enter" && this.leap(this.found ?? [], event.shiftKey), { signal });
  }

  marked(kind) {
    return this.view.rows.filter((row) => row.marks.includes(kind)).map((row) => row.n);
  }

  /** To the next of these decisions, or the one before, and round at the ends. */
  leap(numbers, isBackward) {
    const { n } = this.view;
    const to = isBackward ? (numbers.findLast((one) => one < n) ?? numbers.at(-1)) : (numbers.find((one) => one > n) ?? numbers[0]);
    if (to) this.view.jump(to);
  }

  /** After the run has grown. */
  showMarks(game) {
    const kinds = Object.keys(MARKS).filter((kind) => MARKS[kind][game]);
    if (!$("jumps").children.length) fill($("jumps"), kinds.map((kind) => this.jumper(kind, MARKS[kind][game])));
    const { rows } = this.view;
    kinds.forEach((kind, index) => {
      const [back, label, on] = $("jumps").children[index].children;
      const total = this.marked(kind).length;
      label.lastChild.textContent = count(total);
      back.disabled = on.disabled = !total;
    });
    const ticks = ["badge", "knock-out", "loss"].flatMap((kind) =>
      this.marked(kind).map((n) => {
        const tick = make(`i.${kind}`);
        tick.style.left = `${(100 * (n - 1)) / Math.max(1, rows.length - 1)}%`;
        return tick;
      }),
    );
    fill($("ticks"), ticks);
  }

  jumper(kind, name) {
    const button = (isBackward) => {
      const element = make("button", isBackward ? "‹" : "›");
      element.ariaLabel = `${isBackward ? "Previous" : "Next"}: ${name}`;
      element.title = `${element.ariaLabel} (${isBackward ? "Shift+" : ""}${MARKS[kind].key.toUpperCase()})`;
      element.addEventListener("click", () => this.leap(this.marked(kind), isBackward));
      return element;
    };
    return make("div", button(true), make("span", name, " ", make("b")), button(false));
  }

  async search() {
    const text = $("search").value.trim();
    try {
      const found = text ? await get("search", { run: this.view.key, text }) : null;
      if (text !== $("search").value.trim()) return;
      this.found = found;
      const cut = found?.length > MOST_FOUND ? `, ${MOST_FOUND} listed` : "";
      $("found").textContent = found ? `${count(found.length)} found${cut}` : "";
      this.show();
    } catch (error) {
      complain(error.message);
    }
  }

  show() {
    const { rows, n } = this.view;
    const first = Math.max(0, (this.found?.findLastIndex((one) => one <= n) ?? 0) - MOST_FOUND + 1);
    const listed = this.found?.slice(first, first + MOST_FOUND).map((one) => rows[one - 1]).filter(Boolean) ?? rows.slice(Math.max(0, n - RECENT), n).reverse();
    const focused = $("history").contains(document.activeElement) && document.activeElement.hash;
    fill($("history"), listed.map((row) => this.entry(row)));
    [...$("history").querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
  }

  entry({ n, place, taken, share, marks, news }) {
    const tags = [...news, ...marks.filter((mark) => mark === "override" || mark === "close")];
    const link = make(
      "a",
      make("span.figure", count(n)),
      make("span", make("b", taken), make("span.soft", place), tags.map((tag) => make("span.pill", tag))),
      make("span.figure", percent(share)),
    );
    link.href = this.view.link(n);
    if (n === this.view.n) link.ariaCurrent = "true";
    return make("li", link);
  }
}
