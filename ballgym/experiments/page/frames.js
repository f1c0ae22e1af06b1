// The display's frames, and how well the browser kept up with them.
"use strict";

/** Call `step` in each frame until it returns false. Resolves to the gaps between the frames. */
async function everyFrame(step) {
  const times = [];
  do times.push(await unlessHalted(new Promise(requestAnimationFrame)));
  while (step(times.at(-1)));
  return times.slice(1).map((time, frame) => time - times[frame]);
}

/** The display's period is the usual gap, and a longer one while the ball moves dropped frames. */
function frameQuality(waiting, moving) {
  const gaps = [...waiting, ...moving].filter((gap) => gap > 0).sort((a, b) => a - b);
  const period = gaps[Math.floor((gaps.length - 1) / 2)];
  const dropped = moving.map((gap) => Math.max(Math.round(gap / period) - 1, 0));
  return { frame_ms: rounded(period, 1), dropped_frames: dropped.reduce((a, b) => a + b, 0) };
}

function rounded(number, digits) {
  return number === undefined ? null : Number(number.toFixed(digits));
}
