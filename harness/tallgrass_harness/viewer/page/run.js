// One run: where the playhead is, and keeping the page in step with it.

import { Stopped, address, get, pause, picture } from "./api.js";
import { AskAgain } from "./ask.js";
import { bindControls } from "./controls.js";
import { $, count, fill, make, paint, pill, showError } from "./dom.js";
import { History } from "./history.js";
import { showScene } from "./scene.js";
import { holdInPlace, released } from "./steady.js";

const FRAMES_A_SECOND = 60;
// A slow picture holds playback up, and is not made up for with a leap.
const LONGEST_STEP_SECONDS = 0.25;
const RETRY_MILLISECONDS = 250;
const steadily = holdInPlace($("right"));

export class RunView {
  constructor(key, n, signal) {
    // `n` is the decision that is wanted, and `shown` the one that the counter and the panels have.
    Object.assign(this, { key, signal, n: n ?? 0, shown: 0, frame: 0, rows: [], head: null, isPlaying: false, isFollowing: false });
    Object.assign(this, { history: new History(this, signal), askAgain: new AskAgain(this, signal), drawn: {}, busy: {}, errors: {} });
    bindControls(this, signal);
    this.follow();
  }

  get isLive() {
    return Boolean(this.head?.is_live);
  }

  link(n) {
    return `#${new URLSearchParams({ run: this.key, n })}`;
  }

  /** Goes to a decision at the user's wish, which pauses. */
  jump(n) {
    if (!this.rows.length) return;
    this.moveTo(n);
    this.play(false);
  }

  /** Pauses at the decision that is shown. */
  stay() {
    if (this.n !== this.shown) this.moveTo(this.shown);
    this.play(false);
  }

  goLive() {
    this.moveTo(this.rows.length);
    this.play(this.isLive, true);
  }

  /** Plays on from here at the chosen speed; or, if `isFollowing`, keeps to the newest decision. */
  async play(isWanted, isFollowing = false) {
    this.isFollowing = isWanted && isFollowing;
    if (isWanted && !this.isPlaying && !this.isLive && this.n === this.rows.length) this.moveTo(1);
    const starts = isWanted && !this.isPlaying;
    this.isPlaying = isWanted;
    $("play").textContent = isWanted ? "Pause" : "Play";
    this.draw();
    if (!starts) return;
    const turn = (this.turn = Symbol());
    for (let last = performance.now(); this.isPlaying && turn === this.turn && !this.signal.aborted; ) {
      const now = performance.now();
      if (!this.errors.decision) this.advance(Math.min((now - last) / 1000, LONGEST_STEP_SECONDS));
      last = now;
      await this.draw();
      await pause(this.errors.decision || this.errors.run ? RETRY_MILLISECONDS : 0);
    }
  }

  advance(seconds) {
    const speed = Number($("speed").value);
    const { rows } = this;
    if (!rows.length) return;
    const end = rows.at(-1).end;
    if (this.isFollowing) this.moveTo(rows.length);
    else if (speed === Infinity) this.moveTo(this.n + 1);
    else {
      this.frame = Math.min(end, this.frame + seconds * FRAMES_A_SECOND * speed);
      while (this.n < rows.length && rows[this.n - 1].end <= this.frame) this.n += 1;
    }
    if (!this.isLive && this.n === rows.length && (this.isFollowing || speed === Infinity || this.frame >= end)) this.play(false);
  }

  moveTo(n) {
    this.n = Math.max(1, Math.min(Math.trunc(n), this.rows.length));
    const isEnd = this.head.has_ended && this.n === this.rows.length;
    this.frame = this.rows[this.n - (isEnd ? 1 : 2)]?.end ?? this.head.start;
  }

  async follow() {
    while (!this.signal.aborted) {
      try {
        const head = await get("run", { run: this.key, known: this.rows.length, edition: this.head?.edition ?? "" });
        if (this.signal.aborted) return;
        const hasChanged = this.take(head);
        await this.history.keepUp(hasChanged);
      } catch (error) {
        this.tell("run", error.message);
      }
      await pause(this.isLive || this.errors.decision ? RETRY_MILLISECONDS : 1000);
    }
  }

  /** Sets or clears the error of one kind of request, so that another's success does not hide it. */
  tell(source, text) {
    this.errors[source] = text;
    if (!this.signal.aborted) showError(this.errors.decision || this.errors.run || "");
  }

  /** Takes in the run's heading and new rows, and says whether the rows have changed. */
  take(head) {
    const isFirst = !this.rows.length;
    const hasChanged = head.rows.length || head.edition !== this.head?.edition;
    if (head.edition !== this.head?.edition) this.drawn = {};
    this.head = head;
    this.rows.length = head.known;
    for (const [place, taken, share, end, marks, tags] of head.rows) {
      this.rows.push({ n: this.rows.length + 1, place, taken, share, end, marks, tags });
    }
    document.title = $("title").textContent = head.title;
    $("player").textContent = head.player;
    fill($("status"), pill(head.status), head.reason && make("span.soft", head.reason));
    this.tell("run", head.problem ? `${head.problem}. The run ends there.` : this.rows.length ? "" : "No decision has been made yet.");
    $("run").hidden ||= !this.rows.length;
    if (!this.rows.length) return false;
    if (hasChanged) this.history.showMarks(head.marks);
    if (isFirst) this.begin();
    else if (this.n > this.rows.length) this.moveTo(this.n);
    this.draw();
    return hasChanged;
  }

  begin() {
    const { screen, no_screen: whyNoScreen, scorers } = this.head;
    this.hasScreen = Boolean(screen) && !whyNoScreen;
    if (screen) Object.assign($("screen"), { width: screen[0], height: screen[1] });
    $("screen").hidden = !this.hasScreen;
    this.explainScreen(whyNoScreen);
    fill($("scorers"), scorers.map((name) => make("option", name)));
    $("speed").value = "1";
    $("latest").hidden = true;
    if (this.n) this.jump(this.n);
    else if (this.isLive) this.goLive();
    else {
      this.moveTo(1);
      this.play(!matchMedia("(prefers-reduced-motion)").matches);
    }
  }

  explainScreen(text) {
    $("no-screen").textContent = text;
    $("no-screen").hidden = !text;
  }

  /** The text and the picture each have one request under way, and catch up when it is back. */
  draw() {
    if (!this.rows.length || this.signal.aborted) return;
    Object.assign($("scrubber"), { max: this.rows.length, value: this.n });
    this.drawPosition();
    // Once there it stays, so that the controls beside it do not move.
    $("latest").hidden &&= !this.isLive;
    Object.assign($("latest"), { textContent: this.isFollowing ? "Live" : "Go live", disabled: this.isFollowing || !this.isLive });
    if (!this.isPlaying && location.hash !== this.link(this.n)) window.history.replaceState(null, "", this.link(this.n));
    const text = this.catchUp("n", () => this.n, (n) => this.drawDecision(n));
    const screen = this.hasScreen && this.catchUp("frame", () => Math.floor(this.frame), (frame) => this.drawScreen(frame));
    return Promise.all([text, screen]);
  }

  drawPosition() {
    Object.assign($("position"), { textContent: `${count(this.shown)} of ${count(this.rows.length)}`, href: this.link(this.shown) });
    // What has yet to catch up fades.
    $("run").classList.toggle("behind", this.shown !== this.n && (!this.isPlaying || Boolean(this.errors.decision)));
    $("screen").classList.toggle("behind", this.shownFrame !== Math.floor(this.frame) && !this.isPlaying);
  }

  /** `draw` says whether it is done. If it is not, the next poll of the run tries it again. */
  catchUp(part, wanted, draw) {
    const run = async () => {
      while (this.drawn[part] !== wanted() && !this.signal.aborted) {
        if (!(await draw((this.drawn[part] = wanted())))) return delete this.drawn[part];
      }
    };
    if (this.drawn[part] === wanted()) return this.busy[part];
    return (this.busy[part] ??= run().finally(() => delete this.busy[part]));
  }

  async drawDecision(n) {
    let decision;
    try {
      decision = await get("decision", { run: this.key, n });
    } catch (error) {
      this.tell("decision", error.message);
      return false;
    }
    await released();
    if (this.signal.aborted) return false;
    // It is no longer wanted, and would end a wait for another scorer.
    if (n !== this.n && this.n === this.shown) return true;
    this.shown = n;
    this.tell("decision", "");
    steadily(() => {
      $("run").hidden = false;
      showScene(decision);
      this.askAgain.showDecision(decision);
      this.history.show();
      this.drawPosition();
    });
    $("request").href = address("request", { run: this.key, n });
    $("run").dataset.n = n;
    return true;
  }

  async drawScreen(frame) {
    try {
      const image = await picture("screen", { run: this.key, frame }, this.head.screen[0]);
      if (this.signal.aborted) return false;
      paint($("screen"), image);
      $("screen").dataset.frame = this.shownFrame = frame;
      this.explainScreen("");
      this.drawPosition();
    } catch (error) {
      if (error instanceof Stopped || this.signal.aborted) return false;
      this.explainScreen(error.message);
    }
    return true;
  }
}
