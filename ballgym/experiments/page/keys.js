// The keyboard.
"use strict";

const BLANK_FOOT_PX = 35;

function isShortcut(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

/** Which of the keys was pressed, or -1: by its letter, or else by its place on a US keyboard. */
function whichKey(event, keys) {
  if (isShortcut(event)) return -1;
  const byLetter = keys.indexOf(event.key.toUpperCase());
  return byLetter >= 0 ? byLetter : keys.findIndex((key) => event.code === `Key${key}`);
}

/** On a page that is longer than the window, space first turns to what has not been in view. */
function space() {
  return new Promise((resolve) => {
    addEventListener("keydown", function listener(event) {
      if (event.code !== "Space" || isShortcut(event)) return;
      event.preventDefault();
      const covered = getComputedStyle(tooSmall).display !== "none";
      if (event.repeat || covered) return;
      const unread = document.documentElement.scrollHeight - innerHeight - scrollY;
      if (unread > BLANK_FOOT_PX) return scrollBy(0, 0.75 * innerHeight);
      removeEventListener("keydown", listener);
      resolve();
    });
  });
}

function spaceInLargeWindow() {
  return inLargeWindow(space());
}
