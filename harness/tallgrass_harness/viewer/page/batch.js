// A folder's games, as a grid.

import { Stopped, get, pause, picture } from "./api.js";
import { $, count, fill, make, paint, pill, showError } from "./dom.js";
import { badges, shortSide } from "./scene.js";
import { released } from "./steady.js";

const PAGE = 48;

export async function showBatch(signal) {
  let most = PAGE;
  const shown = new Map();
  fill($("cards"));
  $("more").addEventListener("click", () => refresh((most += PAGE)).catch((error) => showError(error.message)), { signal });

  async function refresh() {
    const { title, counts, cards } = await get("runs", { most });
    await released();
    if (signal.aborted) return;
    const total = Object.values(counts).reduce((sum, number) => sum + number, 0);
    const tally = Object.entries(counts).map(([status, number]) => `${count(number)} ${status}`);
    document.title = $("title").textContent = title;
    $("player").textContent = tally.join(", ") || "No game has begun yet";
    fill($("status"));
    $("more").hidden = cards.length >= total;
    // Cards stay where they are if they can, since moving one takes the keyboard's focus from it.
    cards.forEach((card, index) => {
      if (!shown.has(card.key)) shown.set(card.key, new Card(card.key));
      const { element } = shown.get(card.key).show(card);
      const there = $("cards").children[index];
      if (there !== element) $("cards").insertBefore(element, there ?? null);
    });
    while ($("cards").children.length > cards.length) $("cards").lastChild.remove();
    for (const card of cards) if (!signal.aborted) await shown.get(card.key).showPicture(card);
  }

  while (!signal.aborted) {
    try {
      await refresh();
      if (!signal.aborted) showError("");
    } catch (error) {
      if (!signal.aborted) showError(error.message);
    }
    await pause(1000);
  }
}

class Card {
  constructor(key) {
    this.key = key;
    this.screen = Object.assign(make("canvas"), { hidden: true });
    this.link = Object.assign(make("a.panel"), { href: `#${new URLSearchParams({ run: key })}`, title: key });
    this.element = make("li", this.link);
  }

  show(card) {
    const text = JSON.stringify(card);
    if (text === this.shown) return this;
    this.shown = text;
    fill(
      this.link,
      make("h2", card.title, pill(card.status)),
      card.screen && this.screen,
      card.scene?.badges && badges(card.scene.badges),
      card.scene?.sides.map(shortSide),
      make("p", card.doing),
      card.player && make("p.soft", `${card.player} · ${count(card.decisions)} decision${card.decisions === 1 ? "" : "s"}`),
    );
    return this;
  }

  async showPicture(card) {
    if (!card.screen || this.painted === this.shown) return;
    this.painted = this.shown;
    // A game may have no picture yet, or lack a file that it needs for one.
    const image = await picture("thumbnail", { run: this.key }, card.screen[0]).catch((error) => {
      if (error instanceof Stopped) this.painted = null;
    });
    if (image) paint(this.screen, image);
    this.screen.hidden &&= !image;
  }
}
