// One trial as a jsPsych plugin. It plays back a path that Python wrote, and has no physics.
"use strict";

const RIGHT_COLOUR = "rgb(0,114,178)";
const WRONG_COLOUR = "rgb(213,94,0)";

class BallgymPlugin {
  static get info() {
    const { BOOL, FLOAT, FUNCTION, INT, OBJECT, STRING } = jsPsychModule.ParameterType;
    return {
      name: "ballgym",
      version: "1.0.0",
      parameters: {
        rules: { type: OBJECT }, // The block's deadline_s, points and feedback.
        scene: { type: OBJECT },
        right: { type: OBJECT }, // The lowest and highest right response: 1 is yes and 0 is no.
        swapped: { type: BOOL }, // Whether the colours were swapped, so a key means the other.
        keys: { type: OBJECT }, // The letters for no and for yes.
        prompt: { type: STRING },
        pages: { type: OBJECT }, // The pages of text to show first.
        progress: { type: FUNCTION },
        on_motion: { type: FUNCTION }, // Called as the ball sets off.
        on_response: { type: FUNCTION }, // Called before the feedback, so a reload loses nothing.
      },
      data: {
        response: { type: STRING },
        rt_ms: { type: FLOAT },
        key: { type: STRING },
        yes_key: { type: STRING },
        paddle_y: { type: FLOAT },
        mouse_moved: { type: BOOL },
        correct: { type: INT },
        points: { type: INT },
        frame_ms: { type: FLOAT },
        dropped_frames: { type: INT },
        lost_focus: { type: INT },
        scale: { type: FLOAT },
      },
    };
  }

  async trial(parent, trial) {
    for (const lines of trial.pages) {
      replaceContent(parent, textPage([...lines, "Press space to go on."]));
      await inLargeWindow(waitForSpace());
    }
    const run = new TrialRun(parent, trial);
    await run.waitForStart();
    trial.on_motion();
    const data = await run.measure();
    trial.on_response(data);
    await run.feedBack(data);
    run.stopListening();
    return data;
  }
}

/** A trial while it is on the screen. */
class TrialRun {
  constructor(parent, trial) {
    this.trial = trial;
    this.stage = new Stage(parent, trial.scene);
    this.listeners = new AbortController();
    this.answered = false;
    this.mouseMoved = false;
    this.gapsWhileWaiting = [];
    this.gapsWhileMoving = [];

    this.listen("pointermove", (event) => {
      if (this.answered) return;
      this.mouseMoved = true;
      this.stage.movePaddle(event.clientY);
    });
    // Safari beeps at a key that nothing has taken, and Firefox may start to search.
    this.listen("keydown", (event) => {
      if (answerKey(event, trial.keys)) event.preventDefault();
    });
  }

  /** Listen to the window until the trial ends. */
  listen(type, listener) {
    addEventListener(type, listener, { signal: this.listeners.signal });
  }

  stopListening() {
    this.listeners.abort();
  }

  async waitForStart() {
    const { stage } = this;
    stage.progress.textContent = this.trial.progress();
    stage.prompt.textContent = "Press space to start.";
    const draw = plan.procedure.previews ? () => stage.draw(0) : () => stage.drawEmpty();
    this.gapsWhileWaiting = await this.drawUntilSpace(draw);
  }

  /** Resolve to the answer, with what is known of the conditions under which it was given. */
  async measure() {
    let lostFocus = document.hidden;
    for (const type of ["blur", "visibilitychange"]) {
      this.listen(type, () => {
        lostFocus = true;
      });
    }
    this.stage.prompt.textContent = "";
    const answer = await answerMethod().collect(this);
    this.answered = true;
    return {
      ...answer,
      ...frameQuality(this.gapsWhileWaiting, this.gapsWhileMoving),
      lost_focus: Number(lostFocus),
      scale: rounded(this.stage.scale, 3),
    };
  }

  /** Move the ball from its start, and resolve in the very frame in which it is hidden. */
  async showFlight(goesOn = () => true) {
    this.gapsWhileMoving = await this.animate(0, this.trial.scene.hidden_s, 1, goesOn);
    this.stage.drawHidden();
  }

  async feedBack(data) {
    const { stage } = this;
    const { scene, rules } = this.trial;
    const verdict = this.verdict(data);
    stage.progress.textContent = this.trial.progress();
    stage.prompt.textContent = verdict;
    if (verdict) stage.prompt.style.color = data.correct ? RIGHT_COLOUR : WRONG_COLOUR;

    if (rules.feedback && plan.procedure.replay_s) {
      const speedUp = Math.max(1, (scene.end_s - scene.hidden_s) / plan.procedure.replay_s);
      await this.animate(scene.hidden_s, scene.end_s, speedUp);
    }
    stage.prompt.textContent = `${verdict} Press space for the next.`.trim();
    const draw = rules.feedback ? () => stage.draw(scene.end_s) : () => stage.drawHidden();
    await this.drawUntilSpace(draw);
  }

  /** Return the words of the feedback. Without feedback, people hear only that they were slow. */
  verdict(data) {
    const { verdicts } = plan.procedure;
    const { feedback, points } = this.trial.rules;
    const isLate = data.response === "timeout";
    if (!feedback) return isLate ? verdicts.too_slow : "";
    let words = data.correct ? verdicts.right : verdicts.wrong;
    if (isLate) words = verdicts.too_slow;
    return points ? `${words} ${data.points} points.` : words;
  }

  /** Move the ball by the clock, so that the refresh rate changes nothing but its smoothness. */
  animate(startS, endS, speedUp, goesOn = () => true) {
    let beganAt = null;
    return everyFrame((now) => {
      beganAt ??= now;
      const seconds = startS + (speedUp * (now - beganAt)) / 1000;
      if (seconds >= endS) return false;
      this.stage.draw(seconds);
      return goesOn();
    });
  }

  /** Draw in every frame until space is pressed, and resolve to the gaps between the frames. */
  drawUntilSpace(draw) {
    let pressed = false;
    inLargeWindow(waitForSpace()).then(() => {
      pressed = true;
    });
    draw();
    return everyFrame(() => {
      if (!pressed) draw();
      return !pressed;
    });
  }
}
