// What comes after the trials: saving, and the way on to the study's completion.
"use strict";

const SLOW_SAVE_MS = 15000;

function warnOfLeavingUnsaved(sitting) {
  addEventListener("beforeunload", (event) => {
    if (sitting.unsent.length && !sitting.abandoned && !halted) event.preventDefault();
  });
}

async function finish(sitting, server) {
  const thanks = ["Thank you"];
  if (plan.procedure.points) thanks.push(`You earned ${pointsOf(sitting.state.rows)} points.`);
  if (!server) {
    sitting.download();
    const downloaded = "Your answers were downloaded as a file. Please give it to the researcher.";
    return show([...thanks, downloaded], downloadButton(sitting), ...completionLink());
  }
  if (await saves(sitting, server)) {
    return show([...thanks, "Your answers have been saved."], ...wayOn());
  }
  if (!sitting.downloaded) sitting.download();
  sitting.downloaded = true;
  showFailure(sitting, server);
}

async function saves(sitting, server) {
  const lines = ["Saving your answers…", "Please keep this page open."];
  const patience = "This is taking longer than usual. You can download a copy while you wait.";
  show(lines);
  const slow = setTimeout(() => show([...lines, patience], downloadButton(sitting)), SLOW_SAVE_MS);
  const arrived = await unlessHalted(sitting.send(server));
  clearTimeout(slow);
  return arrived;
}

/** People who did the work can still be paid, but only past a warning. */
function showFailure(sitting, server) {
  const retry = button("Try sending again", () => finish(sitting, server));
  const file = `the file ${sitting.fileName}, which is in your downloads`;
  const warn = () => {
    const lines = ["The researcher does not have your answers", `Go on only if you will send them ${file}.`];
    const links = completionLink("Complete the study anyway");
    links[0].onclick = () => (sitting.abandoned = true);
    show(lines, retry, downloadButton(sitting), ...links);
  };
  const lines = [
    "Your answers have not been saved",
    "They could not be sent. Please check your connection, and try again.",
    `If it keeps failing, send the researcher ${file}.`,
  ];
  const giveUp = plan.completion ? [button("It keeps failing", warn)] : [];
  show(lines, retry, downloadButton(sitting), ...giveUp);
}

function downloadButton(sitting) {
  return button("Download the file", () => sitting.download());
}

function completionLink(words = "Complete the study") {
  return plan.completion ? [element("a", { href: plan.completion }, words)] : [];
}

function wayOn() {
  if (!window.jatos) return completionLink();
  if (jatos.componentList?.some(({ active, position }) => active && position > jatos.componentPos)) {
    return [button("Go on", () => jatos.startNextComponent())];
  }
  const end = () => (plan.completion ? jatos.endStudyAndRedirect(plan.completion) : jatos.endStudy());
  return [button("Complete the study", end)];
}
