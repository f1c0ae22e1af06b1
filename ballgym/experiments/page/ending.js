// What comes after the trials: saving, and the way on to the study's completion.
"use strict";

const SLOW_SAVE_MS = 15000;

let leavesKnowingly = false;

function warnOfLeavingUnsaved(sitting) {
  addEventListener("beforeunload", (event) => {
    if (sitting.unsent.length > 0 && !leavesKnowingly && !halted) event.preventDefault();
  });
}

async function finish(sitting, server) {
  const thanks = ["Thank you", ...whoseSitting(sitting)];
  if (plan.procedure.has_points) {
    thanks.push(`You earned ${totalPoints(sitting.state.rows)} points.`);
  }
  if (!server) {
    sitting.download();
    thanks.push("Your answers were downloaded as a file. Please give it to the researcher.");
    show(thanks, downloadButton(sitting), ...completionLinks());
  } else if (await saveWhileWaiting(sitting, server)) {
    thanks.push("Your answers have been saved.");
    show(thanks, ...controlsToGoOn());
  } else {
    if (!sitting.state.downloaded) sitting.download();
    showFailure(sitting, server);
  }
}

/** Ask the person to wait, and resolve to whether the server has all of their answers. */
async function saveWhileWaiting(sitting, server) {
  const lines = ["Saving your answers…", "Please keep this page open."];
  show(lines);
  const timer = setTimeout(() => {
    const patience = "This is taking longer than usual. You can download a copy while you wait.";
    show([...lines, patience], downloadButton(sitting));
  }, SLOW_SAVE_MS);
  const arrived = await unlessHalted(sitting.send(server));
  clearTimeout(timer);
  return arrived;
}

function showFailure(sitting, server) {
  const lines = [
    "Your answers have not been saved",
    ...whoseSitting(sitting),
    "They could not be sent. Please check your connection, and try again.",
    `If it keeps failing, send the researcher ${downloadedFile(sitting)}.`,
  ];
  const controls = [retryButton(sitting, server), downloadButton(sitting)];
  if (plan.completion) {
    controls.push(button("It keeps failing", () => showLastWarning(sitting, server)));
  }
  show(lines, ...controls);
}

/** People who did the work can still be paid, but only past a warning. */
function showLastWarning(sitting, server) {
  const lines = [
    "The researcher does not have your answers",
    `Go on only if you will send them ${downloadedFile(sitting)}.`,
  ];
  const link = element("a", { href: plan.completion }, "Complete the study anyway");
  link.onclick = () => {
    leavesKnowingly = true;
  };
  show(lines, retryButton(sitting, server), downloadButton(sitting), link);
}

function downloadedFile(sitting) {
  return `the file ${sitting.fileName}, which is in your downloads`;
}

function retryButton(sitting, server) {
  return button("Try sending again", () => finish(sitting, server));
}

function downloadButton(sitting) {
  return button("Download the file", () => sitting.download());
}

/** Return the link that completes the study, in an array that is empty if there is none. */
function completionLinks() {
  return plan.completion ? [element("a", { href: plan.completion }, "Complete the study")] : [];
}

function controlsToGoOn() {
  if (!window.jatos) return completionLinks();
  const isLater = (component) => component.active && component.position > jatos.componentPos;
  if (jatos.componentList?.some(isLater)) {
    return [button("Go on", () => jatos.startNextComponent())];
  }
  const endStudy = () => {
    if (plan.completion) jatos.endStudyAndRedirect(plan.completion);
    else jatos.endStudy();
  };
  return [button("Complete the study", endStudy)];
}
