// The cover over a window that is too small for the experiment.
"use strict";

const smallWindow = matchMedia("(max-width: 599px), (max-height: 419px)");
const cover = document.getElementById("too-small");
let needsLargeWindow = false;

function isCovered() {
  return needsLargeWindow && smallWindow.matches && !halted;
}

function updateCover() {
  cover.hidden = !isCovered();
  display.inert = isCovered(); // Otherwise Tab and Enter could press a button that is covered.
}

smallWindow.addEventListener("change", updateCover);

/** Wait for the person, and meanwhile cover a small window. A trial that has begun never is. */
async function inLargeWindow(promise) {
  needsLargeWindow = true;
  updateCover();
  const value = await unlessHalted(promise);
  needsLargeWindow = false;
  updateCover();
  return value;
}
