// Where the ball is at any time. A scene has the corners of its `path`, and their times in `clock`.
"use strict";

/** Return the ball's [x, y], by linear interpolation between the corners of its path. */
function ballAt(scene, seconds) {
  const { path, clock } = scene;
  const next = clock.findIndex((time) => time > seconds);
  if (next < 0) return path.at(-1);
  const share = (seconds - clock[next - 1]) / (clock[next] - clock[next - 1]);
  const [fromX, fromY] = path[next - 1];
  const [toX, toY] = path[next];
  return [fromX + share * (toX - fromX), fromY + share * (toY - fromY)];
}

/** Return the corners of the part of the path between two times. */
function pathBetween(scene, startS, endS) {
  const isBetween = (_, corner) => startS < scene.clock[corner] && scene.clock[corner] < endS;
  return [ballAt(scene, startS), ...scene.path.filter(isBetween), ballAt(scene, endS)];
}

/** A ball that fades is gone by the time it is hidden, and is back in the feedback. */
function ballOpacity(scene, seconds) {
  if (!scene.fades || seconds > scene.hidden_s) return 1;
  return seconds < scene.hidden_s ? 1 - seconds / scene.hidden_s : 0;
}
