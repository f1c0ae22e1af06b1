// What comes before the trials: the keyboard, whose sitting this is, and consent.
"use strict";

const RETURN_STUDY = "If you came from Prolific or a similar site, please return the study there.";

function equipmentNeeded() {
  return `This experiment needs ${answerMethod().equipment}`;
}

/** On a touch screen, wait for space. A phone gets no further, and a tablet with keys does. */
async function askForKeyboard() {
  if (!matchMedia("(pointer: coarse)").matches) return;
  show([
    equipmentNeeded(),
    "If you have one, press space to go on.",
    `Otherwise, open this link on a computer. If you cannot, close this page. ${RETURN_STUDY}`,
  ]);
  await waitForSpace();
}

/**
 * Resolve to whether this visit goes on with a sitting that the browser holds.
 * With no name to go by, that may be the sitting of whoever was at this computer before.
 */
async function resumesSitting(sitting, server) {
  if (!sitting.state) return false;
  if (givenName()) return true;
  const arrivedAnew = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (sitting.saved && arrivedAnew) return false;
  while (true) {
    if (await askWhetherItIsTheirs(sitting)) return true;
    if (await rescueAnswers(sitting, server)) return false;
  }
}

function askWhetherItIsTheirs(sitting) {
  const when = new Date(sitting.state.facts.started_at).toLocaleString();
  const outcome = sitting.finished ? "finished it" : "has not finished it";
  const lines = ["Was this you?", `Someone began this experiment here on ${when}, and ${outcome}.`];
  return ask(lines, "That was me: carry on", "I am someone else: start afresh");
}

/** Save another person's answers before they are replaced. Resolve to false to go back instead. */
async function rescueAnswers(sitting, server) {
  if (sitting.unsent.length === 0) return true;
  if (sitting.finished && server) {
    show(["One moment…"]);
    if (await sitting.send(server)) return true;
  }
  if (sitting.finished && !server && sitting.state.downloaded) return true;

  const lines = [
    "The earlier answers have not been saved",
    "Starting afresh removes them from this browser, so they will be downloaded first.",
    `Please give the file ${sitting.fileName} to the researcher.`,
  ];
  const agrees = await ask(lines, "Download them, and go on", "Go back");
  if (agrees) sitting.download();
  return agrees;
}

/** Return the lines that tell someone who comes back by a named link whose sitting this is. */
function whoseSitting(sitting) {
  if (sitting.state.facts.reloads === 0 || !nameInLink()) return [];
  const name = sitting.state.participant;
  return [`This sitting belongs to ${name}. If that is not you, stop and tell the researcher.`];
}

/** Resolve to the time of consent, or to null if none is asked. A refusal ends the visit. */
async function askForConsent() {
  if (plan.consent.length === 0) return null;
  const lines = ["Consent", `${equipmentNeeded()}.`, ...plan.consent];
  const agrees = await inLargeWindow(ask(lines, "I agree", "I do not agree"));
  if (agrees) return new Date().toISOString();

  const closing = "No answers were recorded. You can close this page.";
  halt(["You have not taken part", closing, RETURN_STUDY]);
  // An aborted run is not sent on to the completion address, as an ended one may be.
  window.jatos?.abortStudy("Consent was declined.", false);
  return unlessHalted();
}
