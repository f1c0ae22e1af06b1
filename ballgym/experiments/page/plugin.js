// One trial as a jsPsych plugin. It plays back a path that Python wrote, and has no physics.
"use strict";

const FOOTER_PX = 64, MARGIN_PX = 8;
const BALL = "rgb(20,70,235)", FAINT = "rgb(110,110,110)";
const VERDICT_COLOURS = ["rgb(213,94,0)", "rgb(0,114,178)"];

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showPage(display, [heading, ...lines], ...controls) {
  const paragraphs = lines.map((line) => element("p", {}, line));
  const parts = [element("h1", {}, heading), ...paragraphs, ...controls];
  display.replaceChildren(element("div", { className: "page" }, ...parts));
}

function space() {
  return new Promise((resolve) => {
    addEventListener("keydown", function listener(event) {
      if (event.code !== "Space" || event.repeat) return;
      event.preventDefault();
      removeEventListener("keydown", listener);
      resolve();
    });
  });
}

/** Which of the keys was pressed, or -1: by its letter, or else by its place on a US keyboard. */
function whichKey(event, keys) {
  const byLetter = keys.indexOf(event.key.toUpperCase());
  return byLetter >= 0 ? byLetter : keys.findIndex((key) => event.code === `Key${key}`);
}

/** A scene on a canvas that fills the window. */
class Stage {
  constructor(display, scene, traces) {
    Object.assign(this, { scene, traces, paddleY: scene.height / 2 });
    this.canvas = element("canvas", {});
    this.prompt = element("span", { className: "prompt" });
    this.progress = element("span", { className: "progress" });
    this.footer = element("footer", {}, this.prompt, this.progress);
    display.replaceChildren(element("div", { className: "trial" }, this.canvas, this.footer));
  }

  follow({ clientY }) {
    const y = (clientY - this.canvas.getBoundingClientRect().top) / this.scale;
    this.paddleY = Math.min(Math.max(y, 0), this.scene.height);
  }

  /** Draw the ball `travelled` px along its path. With null, draw an empty box. */
  draw(travelled, hidden = false) {
    const { scene } = this, pen = this.fit(), { width, height, paddle, visible_px } = scene;
    const fill = ([left, top, right, bottom, colour], y = 0) => {
      pen.fillStyle = `rgb(${colour})`;
      pen.fillRect(left, y + top, right - left, bottom - top);
    };
    const line = (corners, colour, thickness) => {
      Object.assign(pen, { strokeStyle: colour, lineWidth: (thickness * width) / 900 });
      pen.beginPath();
      corners.forEach(([x, y]) => pen.lineTo(x, y));
      pen.stroke();
    };
    fill([0, 0, width, height, [255, 255, 255]]);
    if (travelled !== null) {
      const occluded = hidden && scene.occluder;
      if (occluded) fill(scene.occluder);
      scene.rectangles.forEach((rectangle) => fill(rectangle));
      if (this.traces) line(this.part(0, Math.min(travelled, visible_px)), "rgb(150,150,150)", 4);
      if (travelled > visible_px) line(this.part(visible_px, travelled), FAINT, 4);
      if (paddle) {
        line([[paddle[2], 0], [paddle[2], height]], FAINT, 1);
        fill(paddle, this.paddleY);
      }
      if (!occluded) {
        pen.fillStyle = BALL;
        pen.beginPath();
        pen.arc(...this.at(travelled), scene.radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
    line([[0, 0], [width, 0], [width, height], [0, height], [0, 0]], "black", 4);
  }

  /** Size the canvas to the window, and return a pen that draws in the scene's own pixels. */
  fit() {
    const { canvas, scene } = this, room = innerHeight - FOOTER_PX - MARGIN_PX;
    this.scale = Math.min((innerWidth - 2 * MARGIN_PX) / scene.width, room / scene.height);
    const width = scene.width * this.scale, height = scene.height * this.scale;
    const left = (innerWidth - width) / 2, top = MARGIN_PX + room - height;
    canvas.style.cssText = `left:${left}px; top:${top}px; width:${width}px; height:${height}px`;
    this.footer.style.width = `${width}px`;
    const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    const pen = canvas.getContext("2d");
    pen.setTransform(across / scene.width, 0, 0, down / scene.height, 0, 0);
    pen.lineJoin = "round";
    return pen;
  }

  at(distance) {
    const { path, along } = this.scene, next = along.findIndex((each) => each > distance);
    if (next < 0) return path.at(-1);
    const share = (distance - along[next - 1]) / (along[next] - along[next - 1]);
    return path[next - 1].map((from, axis) => from + share * (path[next][axis] - from));
  }

  part(start, end) {
    const { path, along } = this.scene;
    const between = path.filter((_, corner) => along[corner] > start && along[corner] < end);
    return [this.at(start), ...between, this.at(end)];
  }
}

class BallgymPlugin {
  static get info() {
    const { BOOL, FLOAT, FUNCTION, INT, OBJECT, STRING } = jsPsychModule.ParameterType;
    const typed = (types) =>
      Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));
    return {
      name: "ballgym",
      version: "1.0.0",
      parameters: typed({
        procedure: OBJECT,
        scene: OBJECT,
        right: OBJECT, // The lowest and highest right response: 1 is yes and 0 is no.
        keys: OBJECT, // For no and for yes.
        prompt: STRING,
        swapped: BOOL, // Whether the scene's colours were swapped, so that a key means the other.
        page: OBJECT, // Lines to show first, or null.
        progress: FUNCTION,
        on_response: FUNCTION, // Called before the feedback, so that a reload loses nothing.
      }),
      data: typed({
        response: STRING, rt_ms: FLOAT, paddle_y: FLOAT, correct: INT, points: INT, key: STRING,
        frame_ms: FLOAT, dropped_frames: INT, lost_focus: INT, scale: FLOAT,
      }),
    };
  }

  async trial(display, trial) {
    const { procedure, scene, keys } = trial, listening = new AbortController();
    const withKeys = (text) => text.replaceAll("{no}", keys[0]).replaceAll("{yes}", keys[1]);
    if (trial.page) {
      showPage(display, [...trial.page.map(withKeys), "Press space to go on."]);
      await space();
    }
    const stage = (this.stage = new Stage(display, scene, procedure.traces));
    this.listen = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
    this.listen("pointermove", (event) => this.answered || stage.follow(event));
    stage.progress.textContent = trial.progress();
    stage.prompt.textContent = "Press space to start.";
    const waiting = await this.untilSpace(() => stage.draw(procedure.previews ? 0 : null));

    let lostFocus = document.hidden;
    this.listen("blur", () => (lostFocus = true));
    this.listen("visibilitychange", () => (lostFocus = true));
    stage.prompt.textContent = "";
    const moving = await this.fly(0, scene.visible_px, scene.speed);
    // This is still the frame in which the flight ended.
    stage.draw(scene.visible_px, true);
    stage.prompt.textContent = trial.prompt;
    const result = await (procedure.codes ? this.ask(trial) : this.countDown(trial));
    this.answered = true;
    const data = {
      ...result,
      ...frameQuality(waiting, moving),
      lost_focus: Number(lostFocus),
      scale: rounded(stage.scale, 3),
    };
    trial.on_response(data);

    const verdict = procedure.verdicts[result.response === "timeout" ? 2 : result.correct];
    const earned = procedure.points ? ` ${result.points} points.` : "";
    stage.progress.textContent = trial.progress();
    stage.prompt.style.color = VERDICT_COLOURS[result.correct];
    stage.prompt.textContent = verdict + earned;
    const whole = scene.along.at(-1), quick = (whole - scene.visible_px) / procedure.replay_s;
    if (procedure.replay_s) await this.fly(scene.visible_px, whole, Math.max(scene.speed, quick));
    stage.prompt.textContent += " Press space for the next.";
    await this.untilSpace(() => stage.draw(whole));
    listening.abort();
    return data;
  }

  async ask({ procedure, scene, keys, right, swapped }) {
    const hiddenAt = performance.now(), deadline = 1000 * (procedure.deadline_s ?? Infinity);
    let answer;
    this.listen("keydown", (event) => {
      const key = whichKey(event, keys), ms = event.timeStamp - hiddenAt;
      if (key >= 0 && !event.repeat && ms > 0 && ms <= deadline) answer ??= { key, ms };
    });
    this.listen("resize", () => this.answered || this.stage.draw(scene.visible_px, true));
    await everyFrame(() => !answer && performance.now() - hiddenAt <= deadline);

    const said = answer && answer.key ^ swapped, correct = Number(said === right[0]);
    const result = answer
      ? { response: procedure.codes[said], rt_ms: rounded(answer.ms, 1), correct }
      : { response: "timeout", rt_ms: null, correct };
    if (procedure.points) {
      const [most, fast, slow, wrong] = procedure.points;
      const share = Math.min(Math.max((slow - result.rt_ms / 1000) / (slow - fast), 0), 1);
      result.points = !answer ? 0 : correct ? Math.round(most * share) : wrong;
    }
    return { ...result, key: answer ? keys[answer.key] : null };
  }

  async countDown({ procedure, prompt, scene, right }) {
    const { stage } = this, endsAt = performance.now() + 1000 * procedure.deadline_s;
    await everyFrame(() => {
      const left = Math.max(endsAt - performance.now(), 0) / 1000;
      stage.prompt.textContent = `${prompt} ${left.toFixed(1)} s`;
      stage.draw(scene.visible_px, true);
      return left > 0;
    });
    const y = rounded(stage.paddleY, 1);
    return { paddle_y: y, correct: Number(right[0] <= y && y <= right[1]) };
  }

  /** The clock places the ball, so the refresh rate changes nothing but smoothness. */
  fly(start, end, speed) {
    let began;
    return everyFrame((now) => {
      const travelled = start + (speed * (now - (began ??= now))) / 1000;
      if (travelled < end) this.stage.draw(travelled);
      return travelled < end;
    });
  }

  untilSpace(draw) {
    let pressed = false;
    space().then(() => (pressed = true));
    draw();
    return everyFrame(() => !pressed && (draw(), true));
  }
}

/** Call `step` in each frame until it returns false. Resolves to the gaps between the frames. */
async function everyFrame(step) {
  const times = [];
  do times.push(await new Promise(requestAnimationFrame));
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
