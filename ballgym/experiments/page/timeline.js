// The trials that a person has left, and the row of data that each one adds.
"use strict";

/** One person's way through the study, as schedule.py describes it. */
class Schedule {
  constructor(listNumber) {
    const list = plan.lists[listNumber];
    const [no, yes] = list.keys;
    this.order = list.order;
    this.swaps = list.swaps;
    this.keys = { no, yes };
    this.prompt = list.prompt;
    this.parts = plan.parts[listNumber % plan.parts.length];
    this.length = list.order.length;
  }

  trialAt(index) {
    return plan.trials[this.order[index]];
  }

  /** Return the practice or the block to which a trial belongs. */
  partAt(index) {
    return this.parts.findLast((part) => part.first <= index);
  }

  isSwappedAt(index) {
    return this.swaps[index] === "1";
  }

  withKeys(text) {
    return text.replaceAll("{no}", this.keys.no).replaceAll("{yes}", this.keys.yes);
  }
}

/** Return jsPsych's timeline of the trials that the sitting has no row for. */
function remainingTrials(sitting, server) {
  const schedule = new Schedule(sitting.state.facts.list);
  const trials = [];
  for (let index = sitting.state.rows.length; index < schedule.length; index++) {
    trials.push(jsPsychTrial(sitting, server, schedule, index));
  }
  return trials;
}

function jsPsychTrial(sitting, server, schedule, index) {
  const { scene, right } = schedule.trialAt(index);
  const part = schedule.partAt(index);
  const swapped = schedule.isSwappedAt(index);
  const wasInterrupted = sitting.state.begun === index + 1;
  return {
    type: BallgymPlugin,
    rules: { deadline_s: part.deadline_s, points: part.points, feedback: part.feedback },
    scene: swapped ? withColoursSwapped(scene) : scene,
    right,
    swapped,
    keys: schedule.keys,
    prompt: schedule.prompt,
    pages: pagesBefore(sitting, schedule, index),
    progress: () => progressAt(sitting, schedule, index),
    on_motion: () => {
      sitting.state.begun = index + 1;
      sitting.store();
    },
    on_response: (measured) => {
      const columns = { ...measured, shown_again: wasInterrupted };
      sitting.state.rows.push(dataRow(sitting, schedule, index, columns));
      sitting.store();
      // The last row is sent at once, since some people close the page at its feedback.
      if (server && (server.takesEachTrial || sitting.finished)) sitting.send(server);
    },
  };
}

/** Return the pages of text before a trial. Someone who comes back gets the instructions again. */
function pagesBefore(sitting, schedule, index) {
  const part = schedule.partAt(index);
  const done = sitting.state.rows.length;
  const opensVisit = index === done;
  const opensPart = index === part.first;
  const comesBack = opensVisit && done > 0;

  const pages = [];
  if (comesBack) {
    pages.push([...part.reminder, `You have done ${done} of ${schedule.length} trials.`]);
  }
  if (opensPart) pages.push(part.opening);
  if (comesBack || opensPart) pages.push(part.rules);

  const shown = pages
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => schedule.withKeys(line)));
  if (opensVisit) shown[0]?.splice(1, 0, ...whoseSitting(sitting)); // Just under the heading.
  return shown;
}

function progressAt(sitting, schedule, index) {
  const place = `${index + 1} of ${schedule.length}`;
  if (schedule.trialAt(index).phase === "practice") return `practice, ${place}`;
  if (!plan.procedure.has_points || !schedule.partAt(index).feedback) return place;
  // The running total must not give away how a block without feedback went.
  const rowsWithFeedback = sitting.state.rows.filter((_, row) => schedule.partAt(row).feedback);
  return `${totalPoints(rowsWithFeedback)} points, ${place}`;
}

function dataRow(sitting, schedule, index, measured) {
  const trial = schedule.trialAt(index);
  const row = {
    participant: sitting.state.participant,
    trial: index + 1,
    phase: trial.phase,
    stimulus: trial.stimulus,
    ...measured,
    finished: index + 1 === schedule.length,
    ...sitting.state.facts,
    study: studyName(),
    prolific_study: parameter("STUDY_ID"),
    prolific_session: parameter("SESSION_ID"),
    trial_type: BallgymPlugin.info.name, // By default DataPipe refuses data without it.
    ...schedule.partAt(index).facts,
    format_version: plan.format_version,
    ...trial.extras,
    stimulus_columns: trial.columns,
  };
  if (plan.procedure.swaps_colours) row.colours_swapped = Number(schedule.isSwappedAt(index));
  return row;
}

function withColoursSwapped(scene) {
  const [no, yes] = plan.colours;
  // A shape is an array that ends with its colour, and a colour is an array too.
  const recoloured = (shape) => {
    const geometry = shape.slice(0, -1);
    const colour = String(shape.at(-1));
    if (colour === String(no)) return [...geometry, yes];
    if (colour === String(yes)) return [...geometry, no];
    return shape;
  };
  return {
    ...scene,
    rectangles: scene.rectangles.map(recoloured),
    segments: scene.segments.map(recoloured),
  };
}
