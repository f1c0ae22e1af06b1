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
    this.footer.style.width = `${Math.max(width, FOOTER_WIDTH_PX)}px`;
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
