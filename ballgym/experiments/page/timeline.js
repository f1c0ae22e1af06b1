// The trials that a person has left, and the row of data that each one adds.
"use strict";

function withColoursSwapped(scene) {
  const colours = plan.colours.map(String);
  const other = (colour) => plan.colours[1 - colours.indexOf(String(colour))] ?? colour;
  const swap = (shapes) => shapes.map((each) => [...each.slice(0, -1), other(each.at(-1))]);
  return { ...scene, rectangles: swap(scene.rectangles), segments: swap(scene.segments) };
}

function timeline(sitting, server) {
  const { state } = sitting, { procedure } = plan;
  const { order, swaps, keys, prompt } = plan.lists[state.facts.list];
  const parts = plan.parts[state.facts.list % plan.parts.length];
  const partAt = (index) => parts.findLast((part) => part.first <= index);
  // The running total must not give away how a block without feedback went.
  const pointsShown = () => pointsOf(state.rows.filter((_, index) => partAt(index).feedback));
  const done = state.rows.length, interrupted = state.begun;
  const trials = order.map((row, index) => {
    const { stimulus, phase, scene, right, columns, extras } = plan.trials[row];
    const trial = index + 1, swapped = swaps[index] === "1", practice = phase === "practice";
    const place = `${practice ? "practice, " : ""}${trial} of ${order.length}`;
    const { first, opening, reminder, rules, deadline_s, points, feedback, facts } = partAt(index);
    // Someone who comes back needs the keys again, and the block's instructions.
    const again = [...reminder, `You have done ${done} of ${order.length} trials.`];
    const resumes = done > 0 && index === done;
    const pages = [resumes ? again : [], index === first ? opening : [], resumes || index === first ? rules : []];
    const showsPoints = procedure.points && feedback && !practice;
    return {
      type: BallgymPlugin,
      procedure: { ...procedure, deadline_s, points },
      right, keys, prompt, swapped, feedback,
      scene: swapped ? withColoursSwapped(scene) : scene,
      pages: pages.filter((lines) => lines.length),
      progress: () => (showsPoints ? `${pointsShown()} points, ${place}` : place),
      on_motion: () => {
        state.begun = trial;
        sitting.keep();
      },
      on_response: (data) => {
        state.rows.push({
          participant: state.participant, trial, phase, stimulus, ...data,
          ...(procedure.swaps_colours && { colours_swapped: Number(swapped) }),
          ...(procedure.codes && { yes_key: keys[1] }),
          shown_again: trial === interrupted,
          finished: trial === order.length,
          ...state.facts,
          study: studyName(),
          prolific_study: parameter("STUDY_ID"),
          prolific_session: parameter("SESSION_ID"),
          trial_type: BallgymPlugin.info.name, // By default DataPipe refuses data without it.
          ...facts,
          format_version: plan.format_version,
          ...extras,
          stimulus_columns: columns,
        });
        sitting.keep();
        // The last row is sent at once, since some people close the page at its feedback.
        if (server?.takesEachTrial || (server && sitting.finished)) sitting.send(server);
      },
    };
  });
  return trials.slice(done);
}
