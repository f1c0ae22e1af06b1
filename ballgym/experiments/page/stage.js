// Drawing a scene on a canvas that fills the window.
"use strict";

const FOOTER_PX = 64, FOOTER_WIDTH_PX = 580, MARGIN_PX = 8;
const BALL = "rgb(20,70,235)", FAINT = "rgb(110,110,110)";

class Stage {
  constructor(parent, scene, traces) {
    Object.assign(this, { scene, traces, paddleY: scene.height / 2 });
    this.canvas = element("canvas", {});
    this.prompt = element("span", { className: "prompt" });
    this.progress = element("span", { className: "progress" });
    this.footer = element("footer", {}, this.prompt, this.progress);
    parent.replaceChildren(element("div", { className: "trial" }, this.canvas, this.footer));
  }

  follow({ clientY }) {
    const y = (clientY - this.canvas.getBoundingClientRect().top) / this.scale;
    this.paddleY = Math.min(Math.max(y, 0), this.scene.height);
  }

  /** Draw the ball as it is after `seconds`. With null, draw an empty box. */
  draw(seconds, hidden = false) {
    const { scene } = this, pen = this.fit(), { width, height, paddle, hidden_s } = scene;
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
    if (seconds !== null) {
      const occluded = hidden && scene.occluder;
      if (occluded) fill(scene.occluder);
      scene.rectangles.forEach((rectangle) => fill(rectangle));
      for (const [x1, y1, x2, y2, thickness, colour] of scene.segments) {
        line([[x1, y1], [x2, y2]], `rgb(${colour})`, (thickness * 900) / width);
      }
      if (this.traces) line(this.part(0, Math.min(seconds, hidden_s)), "rgb(150,150,150)", 4);
      if (seconds > hidden_s) line(this.part(hidden_s, seconds), FAINT, 4);
      if (paddle) {
        line([[paddle[2], 0], [paddle[2], height]], FAINT, 1);
        fill(paddle, this.paddleY);
      }
      if (!occluded) {
        pen.fillStyle = BALL;
        if (scene.fades && seconds <= hidden_s) pen.globalAlpha = 1 - seconds / hidden_s || 0;
        pen.beginPath();
        pen.arc(...this.at(seconds), scene.radius, 0, 2 * Math.PI);
        pen.fill();
        pen.globalAlpha = 1;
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
    this.footer.style.width = `${Math.max(width, FOOTER_WIDTH_PX)}px`;
    const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    const pen = canvas.getContext("2d");
    pen.setTransform(across / scene.width, 0, 0, down / scene.height, 0, 0);
    pen.lineJoin = pen.lineCap = "round";
    return pen;
  }

  at(seconds) {
    const { path, clock } = this.scene, next = clock.findIndex((each) => each > seconds);
    if (next < 0) return path.at(-1);
    const share = (seconds - clock[next - 1]) / (clock[next] - clock[next - 1]);
    return path[next - 1].map((from, axis) => from + share * (path[next][axis] - from));
  }

  part(start, end) {
    const { path, clock } = this.scene;
    const between = path.filter((_, corner) => clock[corner] > start && clock[corner] < end);
    return [this.at(start), ...between, this.at(end)];
  }
}
