// One trial as a jsPsych plugin. It plays back a path that Python wrote, and has no physics.
"use strict";

const VERDICT_COLOURS = ["rgb(213,94,0)", "rgb(0,114,178)"];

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
        feedback: BOOL,
        pages: OBJECT, // The pages of text to show first.
        progress: FUNCTION,
        on_motion: FUNCTION, // Called as the ball sets off.
        on_response: FUNCTION, // Called before the feedback, so that a reload loses nothing.
      }),
      data: typed({
        response: STRING, rt_ms: FLOAT, paddle_y: FLOAT, correct: INT, points: INT, key: STRING,
        frame_ms: FLOAT, dropped_frames: INT, lost_focus: INT, scale: FLOAT, mouse_moved: BOOL,
      }),
    };
  }

  async trial(parent, trial) {
    const { procedure, scene, keys } = trial, listening = new AbortController();
    const withKeys = (text) => text.replaceAll("{no}", keys[0]).replaceAll("{yes}", keys[1]);
    for (const lines of trial.pages) {
      parent.replaceChildren(page([...lines.map(withKeys), "Press space to go on."]));
      scrollTo(0, 0);
      await spaceInLargeWindow();
    }
    const stage = (this.stage = new Stage(parent, scene, procedure.traces));
    this.listen = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
    this.listen("pointermove", (event) => {
      if (this.answered) return;
      this.mouseMoved = true;
      stage.follow(event);
    });
    // Safari beeps at a key that nothing has taken, and Firefox may start to search.
    this.listen("keydown", (event) => whichKey(event, keys) >= 0 && event.preventDefault());
    stage.progress.textContent = trial.progress();
    stage.prompt.textContent = "Press space to start.";
    const waiting = await this.untilSpace(() => stage.draw(procedure.previews ? 0 : null));

    trial.on_motion();
    let lostFocus = document.hidden;
    this.listen("blur", () => (lostFocus = true));
    this.listen("visibilitychange", () => (lostFocus = true));
    stage.prompt.textContent = "";
    this.shown = procedure.codes && procedure.timed_from_start ? 0 : scene.hidden_s;
    this.moving = await this.fly(0, this.shown);
    // This is still the frame in which the flight ended.
    stage.draw(this.shown, this.shown === scene.hidden_s);
    stage.prompt.textContent = trial.prompt;
    const result = await (procedure.codes ? this.ask(trial) : this.countDown(trial));
    this.answered = true;
    const data = {
      ...result,
      ...frameQuality(waiting, this.moving),
      lost_focus: Number(lostFocus),
      scale: rounded(stage.scale, 3),
    };
    trial.on_response(data);

    await this.feedBack(trial, result);
    listening.abort();
    return data;
  }

  /** Without feedback, the ball stays hidden, and people hear only that they were too slow. */
  async feedBack({ procedure, scene, feedback, progress }, { response, correct, points }) {
    const { stage } = this, late = response === "timeout";
    const earned = procedure.points && feedback ? ` ${points} points.` : "";
    const verdict = feedback || late ? `${procedure.verdicts[late ? 2 : correct]}${earned} ` : "";
    stage.progress.textContent = progress();
    if (verdict) stage.prompt.style.color = VERDICT_COLOURS[correct];
    stage.prompt.textContent = verdict;
    const end = feedback ? scene.end_s : scene.hidden_s;
    const quick = (end - scene.hidden_s) / procedure.replay_s;
    if (procedure.replay_s) await this.fly(scene.hidden_s, end, Math.max(1, quick));
    stage.prompt.textContent += "Press space for the next.";
    await this.untilSpace(() => stage.draw(end, !feedback));
  }

  async ask({ procedure, scene, keys, right, swapped }) {
    const askedAt = performance.now(), deadline = 1000 * (procedure.deadline_s ?? Infinity);
    let answer;
    this.listen("keydown", (event) => {
      const key = whichKey(event, keys), ms = event.timeStamp - askedAt;
      if (key >= 0 && !event.repeat && ms > 0 && ms <= deadline) answer ??= { key, ms };
    });
    this.listen("resize", () => this.answered || this.stage.draw(scene.hidden_s, true));
    const waits = () => !answer && performance.now() - askedAt <= deadline;
    if (this.shown < scene.hidden_s) {
      this.moving = await this.fly(0, scene.hidden_s, 1, waits);
      this.stage.draw(scene.hidden_s, true);
    }
    await everyFrame(waits);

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
      stage.draw(scene.hidden_s, true);
      return left > 0;
    });
    const y = rounded(stage.paddleY, 1);
    const correct = Number(right[0] <= y && y <= right[1]);
    return { paddle_y: y, correct, mouse_moved: Boolean(this.mouseMoved) };
  }

  /** The clock places the ball, so the refresh rate changes nothing but smoothness. */
  fly(start, end, rate = 1, goesOn = () => true) {
    let began;
    return everyFrame((now) => {
      const seconds = start + (rate * (now - (began ??= now))) / 1000;
      if (seconds < end) this.stage.draw(seconds);
      return seconds < end && goesOn();
    });
  }

  untilSpace(draw) {
    let pressed = false;
    spaceInLargeWindow().then(() => (pressed = true));
    draw();
    return everyFrame(() => !pressed && (draw(), true));
  }
}
