// Drawing a scene on a canvas that fills the window.
"use strict";

const FOOTER_HEIGHT_PX = 64;
const NARROWEST_FOOTER_PX = 580;
const MARGIN_PX = 8;
const BALL_COLOUR = [20, 70, 235];
const TRACE_COLOUR = [150, 150, 150];
const FAINT = [110, 110, 110];
const WHITE = [255, 255, 255];
const BLACK = [0, 0, 0];

class Stage {
  constructor(parent, scene) {
    this.scene = scene;
    this.paddleY = scene.height / 2;
    this.scale = 1; // CSS pixels to one of the scene's.
    this.pen = scene.width / 900; // A width of line that looks the same in a scene of any size.
    this.canvas = element("canvas", {});
    this.context = this.canvas.getContext("2d");
    this.prompt = element("span", { className: "prompt" });
    this.progress = element("span", { className: "progress" });
    this.footer = element("footer", {}, this.prompt, this.progress);
    replaceContent(parent, element("div", { className: "trial" }, this.canvas, this.footer));
  }

  movePaddle(mouseY) {
    const y = (mouseY - this.canvas.getBoundingClientRect().top) / this.scale;
    this.paddleY = clamped(y, 0, this.scene.height);
  }

  drawEmpty() {
    this.clear();
    this.drawBorder();
  }

  /** Draw the scene as it is while the ball's motion is withheld. */
  drawHidden() {
    this.draw(this.scene.hidden_s, this.scene.occluder);
  }

  /** Draw the scene as it is so many seconds after the ball set off. */
  draw(seconds, occluder = null) {
    const { scene } = this;
    this.clear();
    if (occluder) this.drawRectangle(occluder);
    for (const rectangle of scene.rectangles) this.drawRectangle(rectangle);
    for (const [x1, y1, x2, y2, thickness, colour] of scene.segments) {
      this.drawLine([[x1, y1], [x2, y2]], colour, thickness);
    }
    if (plan.procedure.traces) {
      const seen = pathBetween(scene, 0, Math.min(seconds, scene.hidden_s));
      this.drawLine(seen, TRACE_COLOUR, 4 * this.pen);
    }
    if (seconds > scene.hidden_s) {
      this.drawLine(pathBetween(scene, scene.hidden_s, seconds), FAINT, 4 * this.pen);
    }
    if (scene.paddle) this.drawPaddle();
    if (!occluder) this.drawBall(seconds);
    this.drawBorder();
  }

  clear() {
    this.fitToWindow();
    this.drawRectangle([0, 0, this.scene.width, this.scene.height, WHITE]);
  }

  drawBorder() {
    const { width, height } = this.scene;
    const corners = [[0, 0], [width, 0], [width, height], [0, height], [0, 0]];
    this.drawLine(corners, BLACK, 4 * this.pen);
  }

  drawPaddle() {
    const [left, top, right, bottom, colour] = this.scene.paddle;
    this.drawLine([[right, 0], [right, this.scene.height]], FAINT, this.pen);
    this.drawRectangle([left, this.paddleY + top, right, this.paddleY + bottom, colour]);
  }

  drawBall(seconds) {
    const { context, scene } = this;
    const [x, y] = ballAt(scene, seconds);
    context.fillStyle = `rgb(${BALL_COLOUR})`;
    context.globalAlpha = ballOpacity(scene, seconds);
    context.beginPath();
    context.arc(x, y, scene.radius, 0, 2 * Math.PI);
    context.fill();
    context.globalAlpha = 1;
  }

  drawRectangle([left, top, right, bottom, colour]) {
    this.context.fillStyle = `rgb(${colour})`;
    this.context.fillRect(left, top, right - left, bottom - top);
  }

  drawLine(corners, colour, thickness) {
    const { context } = this;
    context.strokeStyle = `rgb(${colour})`;
    context.lineWidth = thickness;
    context.beginPath();
    for (const [x, y] of corners) context.lineTo(x, y);
    context.stroke();
  }

  /** Size the canvas to the window, and make the context draw in the scene's own pixels. */
  fitToWindow() {
    const { canvas, context, scene } = this;
    const roomAcross = innerWidth - 2 * MARGIN_PX;
    const roomDown = innerHeight - FOOTER_HEIGHT_PX - MARGIN_PX;
    this.scale = Math.min(roomAcross / scene.width, roomDown / scene.height);
    const width = scene.width * this.scale;
    const height = scene.height * this.scale;
    const left = (innerWidth - width) / 2;
    const top = MARGIN_PX + roomDown - height;
    canvas.style.cssText = `left:${left}px; top:${top}px; width:${width}px; height:${height}px`;
    this.footer.style.width = `${Math.max(width, NARROWEST_FOOTER_PX)}px`;

    const pixelsAcross = Math.round(width * devicePixelRatio);
    const pixelsDown = Math.round(height * devicePixelRatio);
    if (canvas.width !== pixelsAcross || canvas.height !== pixelsDown) {
      canvas.width = pixelsAcross;
      canvas.height = pixelsDown;
    }
    context.setTransform(pixelsAcross / scene.width, 0, 0, pixelsDown / scene.height, 0, 0);
    context.lineJoin = "round";
    context.lineCap = "round";
  }
}
