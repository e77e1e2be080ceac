// A control-flow graph with its blocks in one column, in the order they have in memory, so that it
// shows the layout too: a straight arrow falls through, an arc on the right jumps forward, and an
// arc on the left jumps back.

const NODE = { left: 80, width: 240, height: 36, pitch: 60 };
const GUTTER = 78;
const MOST_LANES = 14;

/**
 * @typedef {object} Arc
 * @property {number} from the row of its source
 * @property {number} to
 * @property {Block["successors"][0]} edge
 * @property {number} lane
 */

/**
 * Arcs out of one table share a lane, and so do other arcs into one block.
 * @param {Arc[]} arcs
 */
function bundle(arcs) {
  /** @type {Map<number, {low: number, high: number, arcs: Arc[]}>} */
  const bundles = new Map();
  for (const arc of arcs) {
    // Half rows: an arc leaves from the lower half of a block, and enters the upper half.
    const [start, end] = [2 * arc.from + 1, 2 * arc.to];
    const shared = arc.edge.kind === "table" ? start : end;
    const found = bundles.get(shared) ?? { low: shared, high: shared, arcs: [] };
    found.low = Math.min(found.low, start, end);
    found.high = Math.max(found.high, start, end);
    found.arcs.push(arc);
    bundles.set(shared, found);
  }
  return [...bundles.values()];
}

/**
 * Gives each bundle the innermost lane that is free along its length, short ones first.
 * @param {Arc[]} arcs
 * @returns the number of lanes
 */
function assignLanes(arcs) {
  /** @type {Set<number>[]} for each half row, the lanes in use beside it */
  const used = [];
  for (const each of bundle(arcs).sort((a, b) => a.high - a.low - (b.high - b.low))) {
    const rows = [];
    for (let row = each.low; row <= each.high; row++) rows.push((used[row] ??= new Set()));
    let lane = 0;
    while (lane < MOST_LANES - 1 && rows.some((lanes) => lanes.has(lane))) lane++;
    for (const lanes of rows) lanes.add(lane);
    for (const arc of each.arcs) arc.lane = lane;
  }
  return highest(arcs, (arc) => arc.lane + 1);
}

/** @param {Arc} arc @param {number} lanes @param {1 | -1} side */
function arcShape({ from, to, lane }, lanes, side) {
  const x = side > 0 ? NODE.left + NODE.width : NODE.left;
  const far = x + side * (22 + lane * Math.min(12, (GUTTER - 22) / lanes));
  const start = from * NODE.pitch + NODE.height - 8;
  const end = to * NODE.pitch + 9;
  const bend = Math.sign(end - start) * 7;
  const near = far - side * 7;
  return {
    line: `M${x} ${start}H${near}Q${far} ${start} ${far} ${start + bend}V${end - bend}
      Q${far} ${end} ${near} ${end}H${x + side * 8}`,
    head: `M${x} ${end}l${side * 9} -5v10z`,
    label: { x: x - side * 2, y: from * NODE.pitch + NODE.height + 12 },
    anchor: side > 0 ? "end" : "start",
  };
}

/** @param {Arc} arc */
function straightShape({ from, to }) {
  const x = NODE.left + NODE.width / 2;
  const start = from * NODE.pitch + NODE.height;
  return {
    line: `M${x} ${start}V${to * NODE.pitch - 7}`,
    head: `M${x} ${to * NODE.pitch}l-6 -8h12z`,
    label: { x: x + 10, y: start + 12 },
    anchor: "start",
  };
}

class GraphView {
  /**
   * @param {Graph} graph
   * @param {number[]} shown the numbers of the blocks to draw
   * @param {(block: number) => void} choose
   */
  constructor(graph, shown, choose) {
    this.graph = graph;
    this.shown = shown;
    this.hottest = highest(graph.blocks, (block) => block.count);
    /** @type {{element: SVGElement, blocks: number[]}[]} */
    this.edges = [];
    this.nodes = shown.map((number, row) => this.node(number, row));
    this.nodes.forEach((node, row) => node.addEventListener("click", () => choose(shown[row])));

    const size = { width: 2 * NODE.left + NODE.width, height: shown.length * NODE.pitch };
    const drawing = svg("svg", { ...size, role: "presentation" });
    this.drawEdges();
    for (const { element } of this.edges) drawing.append(element);
    for (const node of this.nodes) drawing.append(node);
    const label = "Blocks; the up and down arrows select one";
    const attributes = { class: "graph pane", tabindex: 0, role: "listbox", "aria-label": label };
    this.element = html("div", attributes, drawing);
    this.row = 0;
    this.element.addEventListener("keydown", (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      choose(shown[clamp(this.row + step, 0, shown.length - 1)]);
    });
  }

  /** @param {number} number @param {number} row */
  node(number, row) {
    const block = this.graph.blocks[number];
    const { width, height } = NODE;
    const missed = block.count > 0 ? block.mispredict_ratio : undefined;
    const note = missed === undefined ? "" : `${percent(missed)} mispredicted`;
    const count = block.count > 0 ? withCommas(block.count) : block.status;
    const calls = block.calls.map(({ callee, count }) => `\ncalls ${callee}: ${withCommas(count)}`);
    const transform = `translate(${NODE.left} ${row * NODE.pitch})`;
    const heat = 0.45 * Math.sqrt(ratio(block.count, this.hottest));
    return svg(
      "g",
      { id: `block${number}`, class: "node", role: "option", transform },
      svg("title", {}, `block ${number}: ${count}${calls.join("")}`),
      svg("rect", { width, height, rx: 5 }),
      svg("rect", { width, height, rx: 5, class: "heat", "fill-opacity": heat }),
      svg("text", { x: 8, y: 15, class: "strong" }, `block ${number}`),
      svg("text", { x: width - 8, y: 15, class: "strong", "text-anchor": "end" }, count),
      svg("text", { x: 8, y: 29 }, block.address),
      svg("text", { x: width - 8, y: 29, "text-anchor": "end" }, note),
    );
  }

  drawEdges() {
    const rows = new Map(this.shown.map((number, row) => [number, row]));
    const arcs = this.shown.flatMap((number, from) =>
      this.graph.blocks[number].successors.flatMap((edge) => {
        const to = rows.get(edge.block);
        return to === undefined ? [] : [{ from, to, edge, lane: 0 }];
      }),
    );
    const jumps = arcs.filter((arc) => arc.edge.kind !== "fall-through");
    for (const arc of arcs) {
      if (arc.edge.kind === "fall-through") this.addEdge(arc, straightShape(arc));
    }
    for (const side of /** @type {const} */ ([1, -1])) {
      const beside = jumps.filter((arc) => arc.to > arc.from === side > 0);
      const lanes = assignLanes(beside);
      for (const arc of beside) this.addEdge(arc, arcShape(arc, lanes, side));
    }
  }

  /** @param {Arc} arc @param {ReturnType<typeof straightShape>} shape */
  addEdge({ from, edge }, { line, head, label, anchor }) {
    const source = this.shown[from];
    // A rare arm must not round to 0%, nor its opposite to 100%.
    const share = percent(
      edge.ratio,
      Math.abs(edge.ratio - 0.5) > 0.49 && edge.ratio % 1 > 0 ? 1 : 0,
    );
    const title = `${edge.kind} from block ${source} to ${edge.block}`;
    const width = 1 + 4 * Math.sqrt(ratio(edge.count, this.hottest));
    // A table's or a call's many edges would print over each other.
    const isLabelled = edge.count > 0 && (edge.kind === "jump" || edge.kind === "fall-through");
    const text = edge.kind === "jump" ? `${share} to ${edge.block}` : share;
    const element = svg(
      "g",
      { class: edge.count > 0 ? "edge" : "edge unused" },
      svg("title", {}, `${title}: ${withCommas(edge.count)} (${share})`),
      svg("path", { d: line, class: "line", "stroke-width": width }),
      svg("path", { d: head }),
      svg("text", { ...label, "text-anchor": anchor }, isLabelled ? text : ""),
    );
    this.edges.push({ element, blocks: [source, edge.block] });
  }

  /** @param {number} number */
  select(number) {
    const row = this.shown.indexOf(number);
    this.nodes.forEach((node, index) => node.setAttribute("aria-selected", String(index === row)));
    for (const { element, blocks } of this.edges) {
      element.classList.toggle("selected", blocks.includes(number));
    }
    if (row < 0) return;
    this.row = row;
    this.element.setAttribute("aria-activedescendant", this.nodes[row].id);
    reveal(this.element, this.nodes[row]);
  }
}
