// Keeps controls under the finger while the page around them changes.

// A release can go unseen, such as one over the browser's own menu.
const LONGEST_PRESS_MILLISECONDS = 1000;

let touched = null;
let release = null;

addEventListener("pointerdown", ({ target }) => {
  touched = target;
  if (!target.closest("a, button")) return;
  release = new Promise((resolve) => {
    // The click comes right after the release.
    for (const kind of ["pointerup", "pointercancel"]) addEventListener(kind, () => setTimeout(resolve), { once: true });
    setTimeout(resolve, LONGEST_PRESS_MILLISECONDS);
  });
});
addEventListener("keydown", ({ target }) => (touched = target.matches("input") ? target : null), true);

/** Resolves once no link or button is held down. One that is replaced meanwhile loses its click. */
export const released = () => release;

/** Gives a function that runs a change, and scrolls so that `element` stays where it is if it is in use. */
export function holdInPlace(element) {
  let isInUse = false;
  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, () => (isInUse = element.contains(touched)));
  return (change, isHeld = isInUse) => {
    const { top, bottom } = element.getBoundingClientRect();
    element.style.marginTop = "";
    change();
    if (!isHeld || bottom < 0 || top > innerHeight) return;
    const moved = () => element.getBoundingClientRect().top - top;
    for (let box = element.parentElement; box; box = box.parentElement) box.scrollTop += moved();
    // At the top of the page there is nothing left to scroll.
    if (moved() < -1) element.style.marginTop = `${parseFloat(getComputedStyle(element).marginTop) - moved()}px`;
  };
}
