// The keyboard.
"use strict";

function isShortcut(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * Return the answer key that an event presses, or null.
 * A key counts by its letter, or else by its place on a US keyboard, so that any layout works.
 */
function answerKey(event, keys) {
  if (isShortcut(event)) return null;
  const letters = [keys.no, keys.yes];
  const byLetter = letters.find((letter) => event.key.toUpperCase() === letter);
  const byPlace = letters.find((letter) => event.code === `Key${letter}`);
  return byLetter ?? byPlace ?? null;
}

/** Resolve when space is pressed. On a long page, space first turns to what is still unread. */
function waitForSpace() {
  return new Promise((resolve) => {
    addEventListener("keydown", function listener(event) {
      if (event.code !== "Space" || isShortcut(event)) return;
      event.preventDefault();
      if (event.repeat || isCovered()) return;
      if (moreFollows()) {
        scrollBy(0, 0.75 * innerHeight);
        return;
      }
      removeEventListener("keydown", listener);
      resolve();
    });
  });
}
