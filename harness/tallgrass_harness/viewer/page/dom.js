// Makes the page's elements. They are built from nodes, so no text from a run is ever read as markup.

export const $ = (id) => document.getElementById(id);

/** An element from "tag.class.class". Children that are null, false or empty are left out. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

function present(children) {
  return children.flat().filter((child) => child !== null && child !== undefined && child !== false && child !== "");
}

export const count = (number) => number.toLocaleString("en-US");

export function percent(share) {
  if (share === null || share === undefined) return "–";
  if (share > 0 && share < 0.001) return "<0.1%";
  return share > 0.999 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

export function meter(kind, share) {
  const level = make("i");
  level.style.width = `${100 * (share ?? 0)}%`;
  return make(`span.meter.${kind}`, level);
}

export function paint(canvas, image) {
  if (canvas.width !== image.width || canvas.height !== image.height) Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function pill(status) {
  const element = make("span.pill", status);
  element.dataset.status = status;
  return element;
}

export function showError(text) {
  $("trouble").textContent = text;
  $("trouble").hidden = !text;
}
