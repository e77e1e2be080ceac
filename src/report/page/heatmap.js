// The zoomable heatmap: a window onto a CodeMap, wrapped into rows like text.

const HEAT_RAMP = [
  [52, 46, 110],
  [120, 42, 140],
  [181, 54, 122],
  [236, 95, 79],
  [252, 163, 54],
  [252, 244, 163],
];
const COLD_COLORS = ["#1b1e27", "#262b38"]; // sections take turns
const SMALLEST_CELL = 5; // pixels
const LARGEST_CELL = 24;

/** @param {number} level from 0 to 1 */
function heatColor(level) {
  const scaled = level * (HEAT_RAMP.length - 1);
  const step = Math.min(Math.floor(scaled), HEAT_RAMP.length - 2);
  const [low, high] = HEAT_RAMP.slice(step);
  return `rgb(${low.map((value, i) => Math.round(value + (high[i] - value) * (scaled - step)))})`;
}

class Heatmap {
  /**
   * @param {Run} run
   * @param {CodeMap[]} maps of every run, which share the scales of size and colour
   * @param {(chosen: HotFunction, run: Run) => void} choose
   */
  constructor(run, maps, choose) {
    const map = maps[run.index];
    const wholeBytes = highest(maps, (each) => each.length * each.bucketSize);
    this.maps = maps;
    this.run = run;
    this.map = map;
    this.choose = choose;
    this.wholeSpan = Math.ceil(wholeBytes / map.bucketSize);
    // The view, and the place that the pointer or the keyboard is at, in buckets.
    this.first = 0;
    this.span = this.wholeSpan;
    this.cursor = map.inspect(0, map.length).position;
    /** @type {HotFunction | undefined} */
    this.selected = undefined;

    const help = "Arrows move, + and - zoom, 0 shows all, Enter opens the function";
    this.canvas = html("canvas", { tabindex: 0, role: "application", "aria-label": help });
    this.marker = html("div", { class: "marker" });
    this.readout = html("p", { class: "readout", "aria-live": "polite" });
    this.scale = muted("");
    this.element = html(
      "div",
      { class: "heatmap" },
      this.toolbar(help),
      html("div", { class: "plot" }, this.canvas, this.marker),
      this.readout,
    );
    this.listen();
  }

  /** @param {string} help */
  toolbar(help) {
    const colors = HEAT_RAMP.map((color) => `rgb(${color})`);
    const ramp = html("span", {
      class: "ramp",
      style: `background:linear-gradient(90deg,${colors})`,
    });
    return html(
      "div",
      { class: "bar", title: help },
      html("h2", {}, "Heatmap"),
      this.scale,
      html("span", { class: "legend muted" }, "cold", ramp, "hot"),
      button("+", () => this.zoom(1 / 4), { "aria-label": "Zoom in" }),
      button("−", () => this.zoom(4), { "aria-label": "Zoom out" }),
      button("All", () => this.zoom(Infinity)),
    );
  }

  listen() {
    const canvas = this.canvas;
    canvas.addEventListener("pointermove", (event) => this.pointAt(event));
    canvas.addEventListener("click", () => this.chooseAtCursor());
    canvas.addEventListener("dblclick", (event) => this.zoom(event.shiftKey ? 4 : 1 / 4));
    canvas.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("wheel", (event) => {
      // Otherwise the wheel goes on scrolling the page.
      if (!event.ctrlKey && document.activeElement !== canvas) return;
      event.preventDefault();
      this.zoom(1.003 ** event.deltaY);
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** The largest cells at which the view fits; the smallest ones hold several buckets each. */
  grid() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    /** @param {number} pixels */
    const fit = (pixels) => {
      const columns = Math.max(1, Math.floor(width / pixels));
      const cells = columns * Math.max(1, Math.floor(height / pixels));
      return { pixels, columns, cells, buckets: Math.max(1, Math.ceil(this.span / cells)) };
    };
    let pixels = LARGEST_CELL;
    while (pixels > SMALLEST_CELL && fit(pixels).buckets > 1) pixels--;
    return fit(pixels);
  }

  /** The number of the cell that shows a bucket. @param {number} position */
  cellOf(position, grid = this.grid()) {
    return Math.floor((position - this.first) / grid.buckets);
  }

  /** @param {number} first */
  scrollTo(first) {
    const { cells, buckets } = this.grid();
    this.first = clamp(Math.round(first), 0, this.map.length - cells * buckets);
    this.draw();
  }

  /** Keeps the cursor at its place on the screen. @param {number} factor */
  zoom(factor) {
    const before = this.grid();
    const cell = this.cellOf(this.cursor);
    const x = (cell % before.columns) * before.pixels;
    const y = Math.floor(cell / before.columns) * before.pixels;
    const fewest = (before.cells * before.pixels ** 2) / LARGEST_CELL ** 2;
    this.span = Math.min(Math.max(this.span * factor, fewest), this.wholeSpan);
    const { pixels, columns, cells, buckets } = this.grid();
    const target = Math.floor(y / pixels) * columns + Math.floor(x / pixels);
    this.scrollTo(this.cursor - Math.min(target, cells - 1) * buckets);
  }

  /** @param {PointerEvent} event */
  pointAt(event) {
    const { pixels, columns, cells, buckets } = this.grid();
    const column = clamp(Math.floor(event.offsetX / pixels), 0, columns - 1);
    const cell = Math.min(Math.floor(event.offsetY / pixels) * columns + column, cells - 1);
    const position = this.first + cell * buckets;
    if (event.buttons === 1)
      this.scrollTo(this.first + this.cursor - position); // dragging
    else this.moveCursor(position);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { columns, cells, buckets } = this.grid();
    /** @param {number} distance */
    const move = (distance) => () => this.moveCursor(this.cursor + distance * buckets);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: move(-1),
      ArrowRight: move(1),
      ArrowUp: move(-columns),
      ArrowDown: move(columns),
      PageUp: move(-cells),
      PageDown: move(cells),
      Enter: () => this.chooseAtCursor(),
      "+": () => this.zoom(1 / 4),
      "=": () => this.zoom(1 / 4),
      "-": () => this.zoom(4),
      0: () => this.zoom(Infinity),
    };
    if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** @param {number} position */
  moveCursor(position) {
    const { columns, cells, buckets } = this.grid();
    this.cursor = clamp(position, 0, this.map.length - 1);
    const row = Math.floor(this.cellOf(this.cursor) / columns);
    const rowsOutside = row - clamp(row, 0, cells / columns - 1);
    if (rowsOutside !== 0) this.scrollTo(this.first + rowsOutside * columns * buckets);
    this.showCursor();
  }

  underCursor() {
    const { buckets } = this.grid();
    return this.map.inspect(this.first + this.cellOf(this.cursor) * buckets, buckets);
  }

  chooseAtCursor() {
    const { owner } = this.underCursor();
    if (owner) this.choose(owner, this.run);
  }

  /** @param {HotFunction | undefined} chosen */
  select(chosen) {
    this.selected = chosen;
    this.draw();
  }

  showCursor() {
    const { pixels, columns } = this.grid();
    const cell = this.cellOf(this.cursor);
    this.marker.style.cssText = `left:${(cell % columns) * pixels}px;
      top:${Math.floor(cell / columns) * pixels}px;width:${pixels}px;height:${pixels}px`;
    const { position, count, section, owner } = this.underCursor();
    const address = addressOf(this.run, this.map.offsetAt(position));
    const amount = count === 0 ? "no counts" : percent(ratio(count, this.map.total), 2);
    this.readout.replaceChildren(
      muted(`${address} · ${section} · ${amount}`),
      html("b", {}, owner?.name ?? ""),
    );
  }

  /** Equal shares of their runs' counts get equal colours. @param {number} cellBytes */
  colorScale(cellBytes) {
    const total = highest(this.maps, (map) => map.total);
    const top = Math.log1p(total * highest(this.maps, (map) => map.hottestShare(cellBytes)));
    return (/** @type {number} */ count) =>
      heatColor(Math.min(1, Math.log1p((count * total) / this.map.total) / top) ** 2);
  }

  draw() {
    const { canvas, map } = this;
    const grid = this.grid();
    const { pixels, columns, cells, buckets } = grid;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    const side = pixels > SMALLEST_CELL ? pixels - 1 : pixels;
    /** @param {number} cell @param {string} color */
    const paint = (cell, color, top = 0) => {
      context.fillStyle = color;
      const y = Math.floor(cell / columns) * pixels;
      context.fillRect((cell % columns) * pixels, y + top, side, side - top);
    };

    const counts = new Float64Array(Math.min(cells, this.cellOf(map.length - 1, grid) + 1));
    for (const { position, count } of map.filledIn(this.first, cells * buckets)) {
      counts[this.cellOf(position, grid)] += count;
    }
    const colorOf = this.colorScale(buckets * map.bucketSize);
    counts.forEach((count, cell) => {
      if (count > 0) paint(cell, colorOf(count));
      else paint(cell, COLD_COLORS[map.sectionIndexAt(this.first + cell * buckets) % 2]);
    });
    for (const { offset, size } of this.selected?.parts ?? []) {
      const first = Math.max(0, this.cellOf(map.positionOf(offset), grid));
      const last = Math.min(cells - 1, this.cellOf(map.positionOf(offset + size - 1), grid));
      for (let cell = first; cell <= last; cell++) paint(cell, "#4de3ff", side - 2);
    }
    this.scale.textContent = `${humanSize(buckets * map.bucketSize)} a cell`;
    this.showCursor();
  }
}
