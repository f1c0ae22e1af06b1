// One person's sitting: who they are, their consent, their list of trials, and where the data go.
"use strict";

const plan = JSON.parse(document.getElementById("plan").textContent);
const UPLOAD_LIMIT_MS = 20000;

function randomName() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** JATOS sends people on to an address of its own, and keeps the parameters of the first. */
function parameter(name) {
  const inAddress = new URLSearchParams(location.search).get(name);
  return (window.jatos?.urlQueryParameters?.[name] ?? inAddress)?.trim() || null;
}

function participantName() {
  const given = parameter("PROLIFIC_PID") ?? parameter("participant");
  if (given) return given;
  if (window.jatos?.studyResultId) return `jatos${jatos.studyResultId}`;
  // A reload finds the made-up name in the address, and the next person at this computer does not.
  const address = new URL(location), name = `anonymous-${randomName()}`;
  address.searchParams.set("participant", name);
  history.replaceState(null, "", address);
  return name;
}

/** People who are numbered in turn get the lists in turn. Any other name picks one by its hash. */
function listNumber(participant) {
  const numbers = [parameter("list"), window.jatos?.studyResultId, participant];
  const inTurn = numbers.map((each) => /^\D*(\d{1,9})$/.exec(each ?? "")).find(Boolean);
  let hash = 0;
  for (const letter of participant) hash = Math.imul(hash ^ letter.codePointAt(0), 2654435761);
  return inTurn
    ? inTurn[1] % plan.lists.length
    : Math.floor(((hash >>> 0) / 2 ** 32) * plan.lists.length);
}

/** The finished trials, which the browser keeps across reloads. */
class Sitting {
  constructor(participant) {
    this.participant = participant;
    this.key = `ballgym ${plan.id} ${participant}`;
    try {
      this.state = JSON.parse(localStorage.getItem(this.key));
    } catch {} // Storage is forbidden, so the sitting lasts as long as the page does.
  }

  keep() {
    try {
      localStorage.setItem(this.key, JSON.stringify(this.state));
    } catch {}
  }

  get points() {
    const counted = this.state.rows.filter((row) => row.phase !== "practice");
    return counted.reduce((sum, row) => sum + row.points, 0);
  }

  get text() {
    return `${JSON.stringify(this.state.rows)}\n`;
  }

  /** Send all the trials so far. Resolves to whether they arrived. */
  async upload() {
    const signal = AbortSignal.timeout(UPLOAD_LIMIT_MS);
    const post = { method: "POST", body: this.text, redirect: "error", signal };
    try {
      if (!window.jatos) return (await fetch(plan.upload, post)).ok;
      const late = new Promise((_, reject) => signal.addEventListener("abort", reject));
      await Promise.race([jatos.submitResultData(this.text), late]);
      return true;
    } catch {
      return false;
    }
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.text], { type: "application/json" }));
    const name = this.participant.replace(/[^\w-]/g, "_").slice(0, 60);
    element("a", { href, download: `ballgym-${name}-${this.state.name}.json` }).click();
  }
}

function button(words, onclick) {
  return element("button", { onclick }, words);
}

function consents() {
  return new Promise((resolve) => {
    const agree = button("I agree", () => resolve(true));
    const refuse = button("I do not agree", () => resolve(false));
    showPage(document.body, ["Consent", ...plan.consent], agree, refuse);
  });
}

function withColoursSwapped(scene) {
  const colours = plan.colours.map(String);
  const other = (colour) => plan.colours[1 - colours.indexOf(String(colour))] ?? colour;
  return { ...scene, rectangles: scene.rectangles.map((each) => [...each.slice(0, 4), other(each[4])]) };
}

function timeline(sitting) {
  const { state, participant } = sitting, { procedure } = plan;
  const { order, swaps, keys, prompt } = plan.lists[state.list];
  const trials = order.map((row, index) => {
    const { stimulus, phase, scene, right, columns } = plan.trials[row];
    const swapped = swaps[index] === "1", practice = phase === "practice";
    const place = `${practice ? "practice, " : ""}${index + 1} of ${order.length}`;
    return {
      type: BallgymPlugin,
      procedure, right, keys, prompt, swapped,
      scene: swapped ? withColoursSwapped(scene) : scene,
      page: plan.pages[index] ?? null,
      progress: () => (procedure.points && !practice ? `${sitting.points} points, ${place}` : place),
      on_response: (data) => {
        state.rows.push({
          participant, trial: index + 1, phase, stimulus, ...data,
          ...(procedure.swaps_colours && { colours_swapped: Number(swapped) }),
          ...(procedure.codes && { yes_key: keys[1] }),
          list: state.list,
          reloads: state.reloads,
          sitting: state.name,
          prolific_study: parameter("STUDY_ID"),
          prolific_session: parameter("SESSION_ID"),
          ...plan.facts,
          stimulus_columns: columns,
        });
        sitting.keep();
        if (window.jatos) sitting.upload();
      },
    };
  });
  const left = trials.slice(state.rows.length);
  if (left.length) left[0].page ??= plan.pages[0]; // Someone who comes back needs the keys again.
  return left;
}

async function finish(sitting) {
  const { state } = sitting, uploads = window.jatos || plan.upload;
  if (uploads && !state.sent) {
    showPage(document.body, ["Saving your answers…", "Please keep this page open."]);
    state.sent = await sitting.upload();
    sitting.keep();
  }
  const lines = ["Thank you"], controls = [];
  if (plan.procedure.points) lines.push(`You earned ${sitting.points} points.`);
  if (state.sent) {
    lines.push("Your answers have been saved.");
  } else {
    sitting.download();
    const why = uploads ? "could not be sent, so they " : "";
    lines.push(`Your answers ${why}were downloaded as a file. Please give it to the researcher.`);
    if (uploads) controls.push(button("Try sending again", () => finish(sitting)));
    controls.push(button("Download again", () => sitting.download()));
  }
  if (window.jatos && state.sent) {
    const end = () => (plan.completion ? jatos.endStudyAndRedirect(plan.completion) : jatos.endStudy());
    controls.push(button("Complete the study", end));
  } else if (plan.completion) {
    controls.push(element("a", { href: plan.completion }, "Complete the study"));
  }
  showPage(document.body, lines, ...controls);
}

async function sit() {
  const say = (...lines) => showPage(document.body, lines);
  if (!window.initJsPsych) {
    return say("The experiment could not be loaded", "Check your connection, and reload the page.");
  }
  const sitting = new Sitting(participantName());
  // Two tabs would write over each other's trials, so the one that wrote last goes on alone.
  addEventListener("storage", ({ key, newValue }) => {
    if (key !== sitting.key || !newValue) return;
    sitting.keep = sitting.upload = () => new Promise(() => {});
    say("This experiment is open in another tab", "Carry on there, or reload this page.");
  });
  if (!sitting.state && plan.consent.length && !(await consents())) {
    return say("Thank you", "No answers were recorded. You can close this page.");
  }
  sitting.state ??= { name: randomName(), list: listNumber(sitting.participant), reloads: -1, rows: [] };
  sitting.state.reloads += 1;
  sitting.keep();
  const trials = timeline(sitting);
  document.body.replaceChildren();
  if (trials.length) await initJsPsych({ override_safe_mode: true, use_webaudio: false }).run(trials);
  await finish(sitting);
}

if (window.jatos) jatos.onLoad(sit);
else sit();
