// A visit from start to end. The scripts of this folder are served as one, in any order.
"use strict";

const plan = JSON.parse(document.getElementById("plan").textContent);

async function sit() {
  const server = chooseServer(), sitting = new Sitting(sittingKey());
  // Two tabs would write over each other's trials, so the one that wrote last goes on alone.
  addEventListener("storage", ({ key, newValue }) => {
    if (key !== sitting.key || !newValue) return;
    halt(["This experiment is open in another tab", "Carry on there, or reload this page."]);
  });
  await provesKeyboard();
  if (sitting.state && (await isTheirs(sitting))) sitting.state.facts.reloads += 1;
  else await beginAfresh(sitting, server);
  await unlessHalted();
  sitting.keep();
  if (server) warnOfLeavingUnsaved(sitting);
  if (server?.takesEachTrial) sitting.send(server); // A reload empties the queue of jatos.js.

  const trials = timeline(sitting, server);
  const options = { display_element: display, override_safe_mode: true, use_webaudio: false };
  display.replaceChildren();
  if (trials.length) await initJsPsych(options).run(trials);
  await finish(sitting, server);
}

async function beginAfresh(sitting, server) {
  const consentAt = await consentTime();
  show(["One moment…"]);
  // The last person's finished sitting is about to be replaced.
  if (server && sitting.state && sitting.finished && !(await sitting.send(server))) sitting.download();
  sitting.begin(givenName(), await chooseList(server), consentAt);
}

function start() {
  // JATOS serves studies under /publix/, and calls us even if it has failed to fetch the run.
  const onJatos = window.jatos || location.pathname.includes("/publix/");
  const connected = window.jatos?.urlQueryParameters && jatos.studyResultId;
  if (!window.initJsPsych || (onJatos && !connected)) {
    return halt(["The experiment could not be loaded", "Check your connection, and reload the page."]);
  }
  sit().catch((error) => {
    halt(["Something went wrong", "Please reload the page to carry on.", String(error)]);
    throw error;
  });
}

addEventListener("DOMContentLoaded", () => (window.jatos ? jatos.onLoad(start) : start()));
// A page that the Back button revives has missed what other tabs did meanwhile.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
