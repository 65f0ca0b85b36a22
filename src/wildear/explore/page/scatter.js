// A canvas of dots that can be zoomed, moved, clicked and lassoed.

const MOST_ZOOM = 200;
const REACH = 12; // pixels within which a click finds a dot

export class Scatter {
  #view = { zoom: 1, x: 0, y: 0 };
  #image = null;
  #lasso = null;
  #frame = 0;
  xs = [];
  ys = [];
  /** `{order, rgb}`: the dots to draw, the last on top, and three numbers a dot. */
  paint = null;
  /** Each has `index`, `radius`, `stroke`, and perhaps `fill` and `width`. */
  marks = [];

  constructor(canvas, { click, lasso, hover }) {
    this.canvas = canvas;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerleave", () => hover(-1));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
    });
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      drag = { path: [[event.offsetX, event.offsetY]], moves: event.shiftKey || event.button > 0, length: 0 };
    });
    canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
      if (!drag) return hover(this.#nearest(x, y));
      const [lastX, lastY] = drag.path.at(-1);
      drag.path.push([x, y]);
      drag.length += Math.hypot(x - lastX, y - lastY);
      if (drag.moves) this.#look(this.#view.zoom, this.#view.x + (x - lastX) / canvas.clientWidth, this.#view.y + (y - lastY) / canvas.clientHeight);
      else this.#lasso = drag.path;
      this.redraw(drag.moves);
    });
    canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y }) => {
      if (drag && !drag.moves && drag.length > REACH) lasso(this.#within(drag.path));
      else if (drag && !drag.moves && this.#nearest(x, y) >= 0) click(this.#nearest(x, y));
      drag = this.#lasso = null;
      this.redraw(false);
    });
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const view = this.#view;
    const zoom = Math.min(Math.max(view.zoom * factor, 1), MOST_ZOOM);
    const [across, down] = [x / this.canvas.clientWidth, y / this.canvas.clientHeight];
    this.#look(zoom, across - ((across - view.x) * zoom) / view.zoom, down - ((down - view.y) * zoom) / view.zoom);
    this.redraw();
  }

  redraw(dotsToo = true) {
    if (dotsToo) this.#image = null;
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #look(zoom, x, y) {
    const inSight = (offset) => Math.min(Math.max(offset, 1 - zoom), 0);
    this.#view = { zoom, x: inSight(x), y: inSight(y) };
  }

  /** From a dot's number to pixels. */
  #placer(ratio = 1) {
    const { xs, ys } = this;
    const { zoom, x, y } = this.#view;
    const [width, height] = [this.canvas.clientWidth * ratio, this.canvas.clientHeight * ratio];
    return [(index) => (xs[index] * zoom + x) * width, (index) => ((1 - ys[index]) * zoom + y) * height];
  }

  #nearest(x, y) {
    const [xOf, yOf] = this.#placer();
    let [best, least] = [-1, REACH ** 2];
    for (let index = 0; index < this.xs.length; index++) {
      const distance = (xOf(index) - x) ** 2 + (yOf(index) - y) ** 2;
      if (distance < least) [best, least] = [index, distance];
    }
    return best;
  }

  #within(path) {
    const [xOf, yOf] = this.#placer();
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const context = new OffscreenCanvas(width, height).getContext("2d");
    context.fill(outline(path));
    const mask = context.getImageData(0, 0, width, height).data;
    return [...this.xs.keys()].filter((index) => {
      const [x, y] = [Math.floor(xOf(index)), Math.floor(yOf(index))];
      return x >= 0 && x < width && mask[(y * width + x) * 4 + 3] > 127;
    });
  }

  #draw() {
    this.#frame = 0;
    const { canvas } = this;
    if (!this.paint || !canvas.clientWidth || !canvas.clientHeight) return;
    const context = canvas.getContext("2d");
    this.#image ??= this.#dots();
    [canvas.width, canvas.height] = [this.#image.width, this.#image.height];
    context.putImageData(this.#image, 0, 0);
    context.scale(devicePixelRatio, devicePixelRatio);
    const [xOf, yOf] = this.#placer();
    for (const { index, radius, fill = "transparent", stroke, width = 1 } of this.marks) {
      Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
      context.beginPath();
      context.arc(xOf(index), yOf(index), radius, 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
    if (this.#lasso) {
      Object.assign(context, { fillStyle: "#8c298118", strokeStyle: "#8c2981", lineWidth: 1.5 });
      context.fill(outline(this.#lasso));
      context.stroke(outline(this.#lasso));
    }
  }

  /** Written straight into pixels, since a canvas takes a second to fill 100,000 circles. */
  #dots() {
    const ratio = devicePixelRatio;
    const image = new ImageData(Math.ceil(this.canvas.clientWidth * ratio), Math.ceil(this.canvas.clientHeight * ratio));
    const { data, width, height } = image;
    data.fill(255);
    const { order, rgb } = this.paint;
    const [xOf, yOf] = this.#placer(ratio);
    const radius = ratio * Math.min(Math.max((100 * Math.sqrt(this.#view.zoom)) / Math.sqrt(this.xs.length), 0.8), 4);
    for (const index of order) {
      const x = xOf(index);
      const y = yOf(index);
      for (let row = Math.max(Math.ceil(y - radius - 0.5), 0); row < Math.min(y + radius + 0.5, height); row++) {
        for (let column = Math.max(Math.ceil(x - radius - 0.5), 0); column < Math.min(x + radius + 0.5, width); column++) {
          const cover = 0.85 * Math.min(radius + 0.5 - Math.sqrt((column - x) ** 2 + (row - y) ** 2), 1);
          const pixel = (row * width + column) * 4;
          for (let channel = 0; cover > 0 && channel < 3; channel++) {
            data[pixel + channel] += cover * (rgb[index * 3 + channel] - data[pixel + channel]);
          }
        }
      }
    }
    return image;
  }
}

function outline(points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  path.closePath();
  return path;
}
