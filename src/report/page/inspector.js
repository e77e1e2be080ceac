// One function: its graph beside its source and its instructions, with one block selected in all.

/**
 * @typedef {object} ListingRow
 * @property {string} label
 * @property {string} text
 * @property {number | undefined} count
 * @property {number[]} blocks those with code for this row, hottest first
 * @property {string} [title]
 */

// The browser lays out only the chunks in view, which matters for an interpreter's main loop.
const ROWS_IN_CHUNK = 100;

class Listing {
  /** @param {string} name @param {ListingRow[]} rows @param {(block: number) => void} choose */
  constructor(name, rows, choose) {
    const hottest = highest(rows, (row) => row.count ?? 0);
    this.element = html("div", { class: "listing pane", tabindex: 0, "aria-label": name });
    const width = highest(rows, ({ label, text }) => label.length + text.length);
    this.rows = rows.map(({ label, text, count, blocks, title = "" }, index) => {
      if (index % ROWS_IN_CHUNK === 0) {
        const style = `--rows:${Math.min(ROWS_IN_CHUNK, rows.length - index)};--width:${width}`;
        this.element.append(html("div", { style }));
      }
      const heat = Math.sqrt(ratio(count ?? 0, hottest));
      const element = html(
        "div",
        { title, style: `--heat:${heat}`, class: count === 0 ? "row cold" : "row" },
        html("span", { class: "count" }, count === undefined ? "" : roughly(count)),
        muted(label),
        html("code", {}, text),
      );
      if (blocks.length > 0) element.addEventListener("click", () => choose(blocks[0]));
      this.element.lastElementChild?.append(element);
      return { element, blocks };
    });
  }

  /** @param {number} block */
  select(block) {
    for (const { element, blocks } of this.rows) {
      element.classList.toggle("selected", blocks.includes(block));
    }
    const first = this.element.querySelector(".selected");
    if (first) reveal(this.element, first);
  }
}

/** @param {Graph} graph @returns {ListingRow[]} */
function sourceRows(graph) {
  /** @type {Map<number | undefined, Set<number>>} */
  const blocksAt = new Map();
  for (const number of blocksByHeat(graph)) {
    for (const { line } of graph.blocks[number].instructions) {
      blocksAt.set(line, (blocksAt.get(line) ?? new Set()).add(number));
    }
  }
  const gap = { label: "⋮", text: "", count: undefined, blocks: [] };
  return graph.lines.flatMap(({ line, count, text }, index) => {
    const row = { label: String(line), text, count, blocks: [...(blocksAt.get(line) ?? [])] };
    return index > 0 && graph.lines[index - 1].line !== line - 1 ? [gap, row] : [row];
  });
}

/** @param {Graph} graph @param {number[]} shown @returns {ListingRow[]} */
function instructionRows(graph, shown) {
  return shown.flatMap((number) => {
    const { count, instructions } = graph.blocks[number];
    return instructions.map(({ address, text, inlined_from: origin }) => {
      const title = origin ? `Inlined from ${origin.file}:${origin.line}` : "";
      return { label: address.slice(2), text, count, blocks: [number], title };
    });
  });
}

/** @param {Graph} graph */
function blocksByHeat({ blocks }) {
  return [...blocks.keys()].sort((a, b) => blocks[b].count - blocks[a].count);
}

/** @param {Run} run @param {Graph} graph */
function describeGraph(run, graph) {
  const mispredictions = {
    hardware: "mispredictions flagged by the hardware",
    simulated: "mispredictions simulated by a two-bit predictor",
    none: "mispredictions unknown",
  };
  const facts = [
    `entry count ${withCommas(graph.count)}`,
    `temperature ${withCommas(graph.temperature)}`,
    `percentile ${graph.percentile.toFixed(4)}`,
    mispredictions[run.mispredict_source],
    graph.partial ? "exact counts are partial" : "",
    graph.doubt ? `it ${graph.doubt}` : "",
    graph.file ? "" : "no source lines: build with -g",
  ];
  return facts.filter(Boolean).join(" · ");
}

/** @param {Run} run @param {Graph} graph @param {boolean} showsAll */
function graphPanes(run, graph, showsAll) {
  const all = [...graph.blocks.keys()];
  const warm = all.filter((number) => graph.blocks[number].count > 0);
  const shown = showsAll || warm.length === 0 ? all : warm;
  /** @param {number} block */
  const choose = (block) => views.forEach(({ view }) => view.select(block));
  /** @type {{title: string, view: GraphView | Listing}[]} */
  const views = [
    {
      title: `${shown.length} of ${all.length} blocks, in memory order`,
      view: new GraphView(graph, shown, choose),
    },
    {
      title: "Instructions",
      view: new Listing("Instructions", instructionRows(graph, shown), choose),
    },
  ];
  if (graph.lines.length > 0) {
    const isMissing = graph.lines.every(({ text }) => text === "");
    const title = baseName(graph.file) + (isMissing ? " (file not found)" : "");
    views.splice(1, 0, { title, view: new Listing("Source", sourceRows(graph), choose) });
  }
  const columns = views.map(({ title, view }) =>
    html("div", {}, html("h3", {}, title), view.element),
  );
  const facts = html("p", { class: "muted" }, describeGraph(run, graph));
  return { elements: [facts, html("div", { class: "panes" }, ...columns)], choose };
}

class Inspector {
  /** @param {Run[]} runs */
  constructor(runs) {
    this.runs = runs;
    this.run = runs[0];
    this.name = "";
    /** @type {(string | undefined)[]} the function's address in each run */
    this.addresses = [];

    this.heading = html("h2", { class: "name" });
    this.showsAll = html("input", { type: "checkbox" });
    this.showsAll.addEventListener("change", () => this.draw());
    this.switches = runs.map((run) =>
      button(run.label, () => this.show(this.name, this.addresses, run)),
    );
    this.body = html("div");
    const option = html("label", {}, this.showsAll, "Blocks with no counts");
    const controls = runs.length > 1 ? this.switches : [];
    const bar = html("div", { class: "bar" }, this.heading, option, ...controls);
    one("#inspector").append(bar, this.body);
  }

  /** @param {string} name @param {(string | undefined)[]} addresses @param {Run} run */
  show(name, addresses, run = this.run) {
    this.name = name;
    this.addresses = addresses;
    this.run = addresses[run.index] ? run : this.runs[addresses.findIndex(Boolean)];
    this.draw();
  }

  draw() {
    const { run } = this;
    this.heading.textContent = this.heading.title = this.name;
    this.switches.forEach((control, index) => {
      control.setAttribute("aria-pressed", String(index === run.index));
      control.disabled = this.addresses[index] === undefined;
    });
    const address = this.addresses[run.index];
    const graph = run.graphs.find((each) => each.address === address);
    if (!graph) {
      const advice = `Only the hottest functions have graphs here. Add --function ${address} for this one.`;
      this.body.replaceChildren(html("p", { class: "muted" }, advice));
      return;
    }
    const { elements, choose } = graphPanes(run, graph, this.showsAll.checked);
    this.body.replaceChildren(...elements);
    if (graph.blocks.length > 0) choose(blocksByHeat(graph)[0]);
  }
}
