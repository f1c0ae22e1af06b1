// How each kind of answer is given, as in answering.py.
// `collect` sets the ball off, and resolves to the columns that record the answer.
"use strict";

const byKey = {
  equipment: "a keyboard",

  async collect(run) {
    const { keys, right, swapped, rules } = run.trial;
    const press = await waitForAnswerKey(run);
    const columns = { response: "timeout", rt_ms: null, correct: 0, key: null, yes_key: keys.yes };
    if (press) {
      const pressedYes = press.key === keys.yes;
      const response = Number(swapped ? !pressedYes : pressedYes);
      columns.response = plan.answer.codes[response];
      columns.rt_ms = rounded(press.ms, 1);
      columns.correct = Number(isRight(response, right));
      columns.key = press.key;
    }
    if (rules.points) {
      columns.points = press ? pointsEarned(rules.points, columns.correct, columns.rt_ms) : 0;
    }
    return columns;
  },
};

const byPaddle = {
  equipment: "a keyboard and a mouse",

  async collect(run) {
    const { stage, trial } = run;
    await run.showFlight();
    const endsAt = performance.now() + 1000 * trial.rules.deadline_s;
    const countDown = () => {
      const secondsLeft = Math.max(endsAt - performance.now(), 0) / 1000;
      stage.prompt.textContent = `${trial.prompt} ${secondsLeft.toFixed(1)} s`;
      stage.drawHidden();
      return secondsLeft > 0;
    };
    countDown();
    await everyFrame(countDown);
    const y = rounded(stage.paddleY, 1);
    return { paddle_y: y, correct: Number(isRight(y, trial.right)), mouse_moved: run.mouseMoved };
  },
};

function answerMethod() {
  return { key: byKey, paddle: byPaddle }[plan.answer.method];
}

/** Resolve to the first answer key and its time in ms, or to null if the deadline passes. */
async function waitForAnswerKey(run) {
  const { stage, trial } = run;
  const timedFromStart = plan.procedure.timed_from_start;
  if (timedFromStart) {
    await everyFrame(() => false); // The clock starts in a frame, as it does after a flight.
    stage.draw(0);
  } else {
    await run.showFlight();
  }
  stage.prompt.textContent = trial.prompt;

  const askedAt = performance.now();
  const deadlineMs = 1000 * (trial.rules.deadline_s ?? Infinity);
  let press = null;
  run.listen("keydown", (event) => {
    const key = answerKey(event, trial.keys);
    const ms = event.timeStamp - askedAt;
    if (key && !event.repeat && ms > 0 && ms <= deadlineMs) press ??= { key, ms };
  });
  run.listen("resize", () => {
    if (!run.answered) stage.drawHidden();
  });

  const isWaiting = () => !press && performance.now() - askedAt <= deadlineMs;
  if (timedFromStart) await run.showFlight(isWaiting);
  await everyFrame(isWaiting);
  return press;
}

function isRight(response, right) {
  return right.lowest <= response && response <= right.highest;
}

/** A right answer earns the most until `fast_s`, and then evenly less, down to none at `slow_s`. */
function pointsEarned(points, correct, rtMs) {
  if (!correct) return points.wrong;
  const share = (points.slow_s - rtMs / 1000) / (points.slow_s - points.fast_s);
  return Math.round(points.most * clamped(share, 0, 1));
}
