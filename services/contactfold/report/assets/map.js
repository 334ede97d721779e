// The contact map, under its tracks. Sizes are in units of which the canvas is 700 wide.
const WIDTH = 700, LEFT = 52, TOP = 96, SIDE = 640, FEWEST_SHOWN = 8;

class ContactMap {
  // `pointAt` and `choose` hear a pair [i, j], or null.
  constructor(canvas, data, cells, pointAt, choose) {
    Object.assign(this, { canvas, data, length: data.labels.length, marked: null });
    const pixels = new ImageData(this.length, this.length);
    const colours = new Uint32Array(Uint8Array.from(data.palette.flatMap((rgb) => [...rgb, 255])).buffer);
    new Uint32Array(pixels.data.buffer).forEach((_, k, all) => (all[k] = colours[cells[k]]));
    this.image = new OffscreenCanvas(this.length, this.length);
    this.image.getContext("2d").putImageData(pixels, 0, 0);
    this.view = { x: 0, y: 0, size: this.length };
    this.listen(pointAt, choose);
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  listen(pointAt, choose) {
    let held = null;
    const pairAt = (event) => {
      const [x, y] = this.placeOf(event);
      if (Math.min(x, y) < 0 || Math.max(x, y) >= 1) return null;
      return [this.view.y + y * this.view.size, this.view.x + x * this.view.size].map(Math.floor);
    };
    this.canvas.onpointerdown = (event) => {
      held = { at: this.placeOf(event), ...this.view, hasMoved: false };
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (event) => {
      if (!held) return pointAt(pairAt(event));
      const [dx, dy] = this.placeOf(event).map((now, axis) => now - held.at[axis]);
      held.hasMoved ||= Math.hypot(dx, dy) > 0.006;
      if (held.hasMoved) this.show(held.x - dx * held.size, held.y - dy * held.size, held.size);
    };
    this.canvas.onpointerup = (event) => {
      if (held && !held.hasMoved) choose(pairAt(event));
      held = null;
    };
    this.canvas.onpointerleave = () => pointAt(null);
    this.canvas.onwheel = (event) => {
      if (event.deltaY > 0 && this.view.size === this.length) return; // The page scrolls on.
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 0.8 : 1.25, ...this.placeOf(event));
    };
  }

  // As shares of the square's side.
  placeOf(event) {
    const box = this.canvas.getBoundingClientRect(), scale = WIDTH / box.width;
    return [((event.clientX - box.left) * scale - LEFT) / SIDE, ((event.clientY - box.top) * scale - TOP) / SIDE];
  }

  zoom(factor, x = 0.5, y = 0.5) {
    const size = Math.min(Math.max(this.view.size * factor, FEWEST_SHOWN), this.length);
    const lost = this.view.size - size;
    this.show(this.view.x + x * lost, this.view.y + y * lost, size);
  }

  show(x, y, size) {
    const within = (start) => Math.min(Math.max(start, 0), this.length - size);
    this.view = { x: within(x), y: within(y), size };
    this.draw();
  }

  mark(pair) {
    this.marked = pair;
    this.draw();
  }

  centre([i, j]) {
    this.show(j - this.view.size / 2, i - this.view.size / 2, this.view.size);
  }

  draw() {
    const { canvas, view } = this, step = SIDE / view.size;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    const x = (j) => LEFT + (j - view.x) * step, y = (i) => TOP + (i - view.y) * step;
    pen.scale(canvas.width / WIDTH, canvas.width / WIDTH);
    pen.font = "12px system-ui, sans-serif";
    this.drawAxes(pen, x, y);
    pen.beginPath();
    pen.rect(LEFT, 0, SIDE, TOP - 2);
    pen.rect(LEFT, TOP, SIDE, SIDE);
    pen.clip();
    pen.imageSmoothingEnabled = step * devicePixelRatio < 1;
    pen.drawImage(this.image, view.x, view.y, view.size, view.size, LEFT, TOP, SIDE, SIDE);
    this.drawTracks(pen, x, step);
    pen.fillStyle = "#1b2530";
    this.data.chains.forEach((chain, k, chains) => {
      if (!k || chain === chains[k - 1]) return;
      pen.fillRect(x(k) - 0.5, 0, 1, TOP + SIDE);
      if (y(k) > TOP) pen.fillRect(LEFT, y(k) - 0.5, SIDE, 1);
    });
    pen.fillStyle = "#009e7340";
    const thickness = Math.max(step, 2);
    if (this.marked) pen.fillRect(x(this.marked[1]), 0, thickness, TOP + SIDE);
    if (this.marked && y(this.marked[0]) >= TOP) pen.fillRect(LEFT, y(this.marked[0]), SIDE, thickness);
  }

  drawAxes(pen, x, y) {
    const every = [1, 2, 5, 10, 20, 50, 100, 200, 500].find((step) => this.view.size <= 14 * step);
    pen.strokeRect(LEFT - 0.5, TOP - 0.5, SIDE + 1, SIDE + 1);
    pen.textBaseline = "middle";
    this.data.numbers.forEach((number, k) => {
      if (number % every) return;
      const name = every > 2 ? this.data.labels[k].replace(/[A-Z](?=\d)/, "") : this.data.labels[k];
      pen.textAlign = "center";
      if (x(k + 0.5) > LEFT && x(k + 0.5) < LEFT + SIDE) pen.fillText(name, x(k + 0.5), TOP + SIDE + 14);
      pen.textAlign = "right";
      if (y(k + 0.5) > TOP && y(k + 0.5) < TOP + SIDE) pen.fillText(name, LEFT - 6, y(k + 0.5));
    });
    pen.textAlign = "right";
    pen.fillText(Math.round(Math.max(...this.data.depth)), LEFT - 6, 12);
    pen.fillText("0", LEFT - 6, 64);
  }

  drawTracks(pen, x, step) {
    const colour = (name) => getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
    const deepest = Math.max(...this.data.depth, 1), colours = ["helix", "strand", "depth"].map(colour);
    this.data.depth.forEach((depth, k) => {
      const height = (58 * depth) / deepest, state = this.data.states?.[k];
      pen.fillStyle = colours[2];
      pen.fillRect(x(k), 66 - height, step + 0.5, height);
      if (state === undefined) return;
      const thickness = state < 2 ? 12 : 1.5;
      pen.fillStyle = colours[state];
      pen.fillRect(x(k), 81 - thickness / 2, step + 0.5, thickness);
    });
  }
}

