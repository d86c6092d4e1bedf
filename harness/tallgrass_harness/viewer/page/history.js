// The list of choices, and the ways to find one: marks and search.

import { get } from "./api.js";
import { $, count, fill, make, percent } from "./dom.js";

const RECENT = 40;
const MOST_FOUND = 200;

export class History {
  constructor(view, signal) {
    this.view = view;
    this.found = null;
    $("search").value = $("found").textContent = "";
    fill($("jumps"));
    $("history").addEventListener("click", ({ target }) => (this.clicked = Number(target.closest("a")?.dataset.n)), { signal });
    $("search").addEventListener("input", () => this.search(), { signal });
    $("search").addEventListener("keydown", (event) => event.key === "Enter" && this.goToNext(this.found ?? [], event.shiftKey), { signal });
  }

  marked({ key }) {
    return this.view.rows.filter((row) => row.marks.includes(key)).map((row) => row.n);
  }

  /** Goes to the next of these decisions, or the one before, and round at the ends. */
  goToNext(numbers, isBackward) {
    const { n } = this.view;
    const to = isBackward ? (numbers.findLast((one) => one < n) ?? numbers.at(-1)) : (numbers.find((one) => one > n) ?? numbers[0]);
    if (to) this.view.jump(to);
  }

  /** Counts each kind of mark, and sets the timeline's ticks. */
  showMarks(marks) {
    const ticked = marks.filter((mark) => mark.tick);
    if (!$("jumps").children.length) {
      fill($("jumps"), marks.map((mark) => this.jumpButtons(mark)));
      fill($("meanings"), marks.flatMap(({ title, key, meaning }) => [make("dt", `${title} (key ${key.toUpperCase()})`), make("dd", meaning)]));
      fill($("legend"), ticked.map(({ title, tick, meaning }) => Object.assign(make("span", make(`i.${tick}`), title), { title: meaning })));
    }
    const { rows } = this.view;
    marks.forEach((mark, index) => {
      const [back, label, on] = $("jumps").children[index].children;
      const total = this.marked(mark).length;
      label.lastChild.textContent = count(total);
      back.disabled = on.disabled = !total;
    });
    const ticks = ticked.flatMap((mark) =>
      this.marked(mark).map((n) => {
        const tick = make(`i.${mark.tick}`);
        tick.title = `${mark.title}: decision ${count(n)}`;
        tick.style.left = `${(100 * (n - 1)) / Math.max(1, rows.length - 1)}%`;
        return tick;
      }),
    );
    fill($("ticks"), ticks);
  }

  jumpButtons(mark) {
    const button = (isBackward) => {
      const element = make("button", isBackward ? "‹" : "›");
      element.ariaLabel = `${isBackward ? "Previous" : "Next"}: ${mark.title}`;
      element.title = `${element.ariaLabel} (${isBackward ? "Shift+" : ""}${mark.key.toUpperCase()})`;
      element.addEventListener("click", () => this.goToNext(this.marked(mark), isBackward));
      return element;
    };
    return make("div", button(true), make("span", mark.title, " ", make("b")), button(false));
  }

  clearSearch() {
    $("search").value = "";
    this.search();
  }

  /** Searches again if the last search failed, or the log has changed since. */
  keepUp(hasChanged) {
    if ($("search").value && (this.hasFailed || hasChanged)) return this.search();
  }

  async search() {
    const text = $("search").value.trim();
    const turn = (this.turn = Symbol());
    const found = text ? await get("search", { run: this.view.key, text }).catch(() => undefined) : null;
    if (turn !== this.turn || this.view.signal.aborted) return;
    this.hasFailed = found === undefined;
    this.found = this.hasFailed ? [] : found;
    const cut = found?.length > MOST_FOUND ? `, ${MOST_FOUND} listed` : "";
    $("found").textContent = this.hasFailed ? "The search failed. Trying again…" : found ? `${count(found.length)} found${cut}` : "";
    this.show();
  }

  show() {
    const { rows, shown } = this.view;
    // The list leads up to the decision that is shown, but stays as it is for one that is picked from it.
    if (shown !== this.clicked) Object.assign(this, { last: shown, clicked: null });
    const { found, last } = this;
    const first = Math.max(0, (found?.findLastIndex((one) => one <= last) ?? 0) - MOST_FOUND + 1);
    const listed = found?.slice(first, first + MOST_FOUND).map((one) => rows[one - 1]).filter(Boolean) ?? rows.slice(Math.max(0, last - RECENT), last).reverse();
    const focused = $("history").contains(document.activeElement) && document.activeElement.hash;
    fill($("history"), listed.map((row) => this.entry(row)));
    [...$("history").querySelectorAll("a")].find((link) => link.hash === focused)?.focus({ preventScroll: true });
  }

  entry({ n, place, taken, share, tags }) {
    const link = make(
      "a",
      make("span.figure", count(n)),
      make("span", make("b", taken), make("span.soft", place), tags.map((tag) => make("span.pill", tag))),
      make("span.figure", percent(share)),
    );
    link.dataset.n = n;
    link.href = this.view.link(n);
    if (n === this.view.shown) link.ariaCurrent = "true";
    return make("li", link);
  }
}
