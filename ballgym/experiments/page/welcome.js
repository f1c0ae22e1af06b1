// What comes before the trials: the keyboard, whose sitting this is, and consent.
"use strict";

const RETURN_STUDY = "If you came from Prolific or a similar site, please return the study there.";

function needs() {
  return `This experiment needs a keyboard${plan.procedure.codes ? "" : " and a mouse"}`;
}

/** A phone gets no further, and a tablet with a keyboard does. */
async function provesKeyboard() {
  if (!matchMedia("(pointer: coarse)").matches) return;
  const otherwise = `Otherwise, open this link on a computer. If you cannot, close this page. ${RETURN_STUDY}`;
  show([needs(), "If you have one, press space to go on.", otherwise]);
  await space();
}

/** With no name to go by, the sitting in this browser may be that of whoever sat here before. */
async function isTheirs(sitting) {
  if (givenName()) return true;
  const arrivedAnew = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (sitting.saved && arrivedAnew) return false;
  const when = new Date(sitting.state.facts.started_at).toLocaleString();
  const outcome = sitting.finished ? "finished it" : "has not finished it";
  const lines = ["Was this you?", `Someone began this experiment here on ${when}, and ${outcome}.`];
  return asks(lines, "That was me: carry on", "I am someone else: start afresh");
}

/** Resolves to the time of consent, or to null if none is asked. A refusal ends the visit. */
async function consentTime() {
  if (!plan.consent.length) return null;
  const lines = ["Consent", `${needs()}.`, ...plan.consent];
  if (await inLargeWindow(asks(lines, "I agree", "I do not agree"))) return new Date().toISOString();
  halt(["You have not taken part", "No answers were recorded. You can close this page.", RETURN_STUDY]);
  // An aborted run is not sent on to the completion address, as an ended one may be.
  window.jatos?.abortStudy("Consent was declined.", false);
  return unlessHalted();
}
