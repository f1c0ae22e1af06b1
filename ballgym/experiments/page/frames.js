// The display's frames, and how well the browser kept up with them.
"use strict";

/** Call `step` with the time of each frame until it returns false. Resolve to the frames' gaps. */
async function everyFrame(step) {
  const gaps = [];
  let previous = null;
  while (true) {
    const now = await unlessHalted(new Promise(requestAnimationFrame));
    if (previous !== null) gaps.push(now - previous);
    previous = now;
    if (!step(now)) return gaps;
  }
}

/** Return the display's period, which is the median gap, and the frames missed by a moving ball. */
function frameQuality(gapsWhileWaiting, gapsWhileMoving) {
  const gaps = [...gapsWhileWaiting, ...gapsWhileMoving].filter((gap) => gap > 0);
  if (gaps.length === 0) return { frame_ms: null, dropped_frames: 0 };
  gaps.sort((a, b) => a - b);
  const period = gaps[Math.floor((gaps.length - 1) / 2)];
  let dropped = 0;
  for (const gap of gapsWhileMoving) {
    dropped += Math.max(Math.round(gap / period) - 1, 0);
  }
  return { frame_ms: rounded(period, 1), dropped_frames: dropped };
}

function rounded(number, digits) {
  return Number(number.toFixed(digits));
}

function clamped(number, low, high) {
  return Math.min(Math.max(number, low), high);
}
