// A visit from start to end. The scripts of this folder are served as one, in any order.
"use strict";

/** All that Python has written about the study. See page_data.py. */
const plan = JSON.parse(document.getElementById("plan").textContent);

async function runVisit() {
  const server = chooseServer();
  const sitting = new Sitting(sittingKey());
  haltWhenAnotherTabWrites(sitting);

  await askForKeyboard();
  if (await resumesSitting(sitting, server)) {
    sitting.state.facts.reloads += 1;
  } else {
    const consentAt = await askForConsent();
    show(["One moment…"]);
    sitting.begin(givenName(), await chooseList(server), consentAt);
  }
  await unlessHalted();
  sitting.store();
  if (server) warnOfLeavingUnsaved(sitting);
  if (server?.takesEachTrial) sitting.send(server); // A reload empties the queue of jatos.js.

  await runTrials(remainingTrials(sitting, server));
  await finish(sitting, server);
}

/** Two tabs would write over each other's trials, so the one that wrote last goes on alone. */
function haltWhenAnotherTabWrites(sitting) {
  addEventListener("storage", (event) => {
    if (event.key === sitting.key && event.newValue) {
      halt(["This experiment is open in another tab", "Carry on there, or reload this page."]);
    }
  });
}

async function runTrials(trials) {
  if (trials.length === 0) return;
  replaceContent(display);
  const options = { display_element: display, override_safe_mode: true, use_webaudio: false };
  await initJsPsych(options).run(trials);
}

function hasLoaded() {
  if (!window.initJsPsych) return false;
  // JATOS serves studies under /publix/, and calls us even if it has failed to fetch the run.
  const isOnJatos = window.jatos || location.pathname.includes("/publix/");
  if (!isOnJatos) return true;
  return Boolean(window.jatos?.urlQueryParameters && jatos.studyResultId);
}

function start() {
  if (!hasLoaded()) {
    halt(["The experiment could not be loaded", "Check your connection, and reload the page."]);
    return;
  }
  runVisit().catch((error) => {
    halt(["Something went wrong", "Please reload the page to carry on.", String(error)]);
    throw error;
  });
}

addEventListener("DOMContentLoaded", () => {
  if (window.jatos) jatos.onLoad(start);
  else start();
});

// A page that the Back button revives has missed what other tabs did meanwhile.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
