// Keeps the page's three parts up to date. The address holds the view, and the server draws it.

const POLL_MS = 2000;
const TYPING_MS = 250;
const byId = (id) => document.getElementById(id);
const view = () => new URLSearchParams(location.search);

class Part {
  constructor(name) {
    this.name = name;
    this.element = byId(name);
  }

  // A newer call wins over one that is still waiting.
  async load() {
    clearTimeout(this.timer);
    this.loading?.abort();
    const { signal } = (this.loading = new AbortController());
    try {
      const response = await fetch(`api/${this.name}${location.search}`, { signal });
      const { html, error, partial } = await response.json();
      byId("away").hidden = true;
      if (this.name === "table") offerDownloads({ partial, error });
      if (error) this.fail(error);
      else this.show(html);
    } catch {
      if (signal.aborted) return;
      byId("away").hidden = false;
    }
    this.timer = setTimeout(() => document.hidden || this.load(), POLL_MS);
  }

  fail(message) {
    const note = Object.assign(document.createElement("p"), { className: "note", textContent: message });
    this.show(note.outerHTML);
  }

  // Leaves alone what the reader is selecting, and keeps the place and the focus in a table.
  show(html) {
    const { element } = this;
    const selection = getSelection();
    const isSelecting = !selection.isCollapsed && element.contains(selection.anchorNode);
    if (html !== this.html && (element.ariaBusy === "true" || !(isSelecting || element.matches(":active")))) {
      const left = element.querySelector(".scroll")?.scrollLeft;
      const focused = [...element.querySelectorAll("a, .scroll")].indexOf(document.activeElement);
      element.innerHTML = this.html = html;
      element.querySelector(".scroll")?.scrollTo({ left });
      element.querySelectorAll("a, .scroll")[focused]?.focus({ preventScroll: true });
      readOut();
    }
    element.ariaBusy = "false";
  }
}

const parts = { glance: new Part("glance"), trends: new Part("trends"), table: new Part("table") };

// The address with some changes. A null takes a parameter out.
function link(changes) {
  const wanted = view();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) wanted.delete(name);
    else wanted.set(name, value);
  }
  return `?${wanted}`;
}

function go(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  follow();
}

let shownRange;

// Sets the controls to the address, and loads the parts that it changes.
function follow() {
  const now = view();
  const range = JSON.stringify(["since", "until", "run", "batch"].map((name) => now.get(name)));
  if (range !== shownRange) {
    shownRange = range;
    const since = now.get("since") ?? "";
    const isListed = !now.get("until") && [...byId("range").options].some(({ value }) => value === since);
    byId("range").value = isListed ? since : "other";
    byId("other").hidden = isListed;
    for (const name of ["since", "until"]) byId("other").elements[name].value = now.get(name) ?? "";
    reload(parts.trends);
  }
  for (const name of ["run", "batch"]) {
    const text = `Only ${name} ${now.get(name) || "(none)"}`;
    Object.assign(byId(`only-${name}`), { hidden: !now.has(name), textContent: text, href: link({ [name]: null }) });
  }
  const table = now.get("table") ?? "runs";
  for (const tab of document.querySelectorAll("[data-table]")) {
    tab.href = link({ table: tab.dataset.table, sort: null, filter: null, rows: null });
    tab.ariaCurrent = String(tab.dataset.table === table);
  }
  if (byId("filter").value !== (now.get("filter") ?? "")) byId("filter").value = now.get("filter") ?? "";
  reload(parts.table);
}

// A file that lacks a scorer says so in its name, since CSV has no other place for that.
function offerDownloads({ partial, error }) {
  byId("downloads").hidden = Boolean(error);
  byId("partial").hidden = !partial;
  for (const file of document.querySelectorAll("[data-format]")) {
    file.href = `api/table.${file.dataset.format}${location.search}`;
    file.download = `${view().get("table") ?? "runs"}${partial ? "-partial" : ""}.${file.dataset.format}`;
  }
}

function reload(part) {
  part.element.ariaBusy = "true";
  part.load();
}

let pointer;

// A finger gets no tooltip, so the figures of the column under it stand below its chart.
function readOut() {
  const column = pointer && document.elementFromPoint(...pointer)?.closest(".plot > div");
  for (const output of document.querySelectorAll("output")) {
    output.textContent = column && output.parentElement.contains(column) ? column.title : "";
  }
}

for (const kind of ["pointermove", "pointerdown"]) {
  addEventListener(kind, ({ clientX, clientY }) => {
    pointer = [clientX, clientY];
    readOut();
  });
}

addEventListener("click", (event) => {
  const address = event.target.closest("a")?.getAttribute("href");
  if (address?.startsWith("?") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(address);
  }
});

byId("range").addEventListener("change", ({ target: { value } }) => {
  byId("other").hidden = value !== "other";
  if (value !== "other") go(link({ since: value || null, until: null }));
});

byId("other").addEventListener("submit", (event) => {
  event.preventDefault();
  const { since, until } = event.target.elements;
  go(link({ since: since.value.trim() || null, until: until.value.trim() || null }));
});

let typing;
byId("filter").addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => go(link({ filter: target.value || null }), { replace: true }), TYPING_MS);
});

addEventListener("popstate", follow);
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) Object.values(parts).forEach(reload);
});

parts.glance.load();
follow();
