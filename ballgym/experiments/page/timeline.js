// The trials that a person has left, and the row of data that each one adds.
"use strict";

function withColoursSwapped(scene) {
  const colours = plan.colours.map(String);
  const other = (colour) => plan.colours[1 - colours.indexOf(String(colour))] ?? colour;
  return { ...scene, rectangles: scene.rectangles.map((each) => [...each.slice(0, 4), other(each[4])]) };
}

function timeline(sitting, server) {
  const { state } = sitting, { procedure } = plan;
  const { order, swaps, keys, prompt } = plan.lists[state.facts.list];
  const done = state.rows.length, interrupted = state.begun;
  const trials = order.map((row, index) => {
    const { stimulus, phase, scene, right, columns } = plan.trials[row];
    const trial = index + 1, swapped = swaps[index] === "1", practice = phase === "practice";
    const place = `${practice ? "practice, " : ""}${trial} of ${order.length}`;
    return {
      type: BallgymPlugin,
      procedure, right, keys, prompt, swapped,
      scene: swapped ? withColoursSwapped(scene) : scene,
      pages: index in plan.pages ? [plan.pages[index]] : [],
      progress: () => (procedure.points && !practice ? `${sitting.points} points, ${place}` : place),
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
          ...plan.facts,
          stimulus_columns: columns,
        });
        sitting.keep();
        // The last row is sent at once, since some people close the page at its feedback.
        if (server?.takesEachTrial || (server && sitting.finished)) sitting.send(server);
      },
    };
  });
  // Someone who comes back needs the keys again.
  const reminder = [...procedure.instructions, `You have done ${done} of ${order.length} trials.`];
  if (done) trials[done]?.pages.unshift(reminder);
  return trials.slice(done);
}
