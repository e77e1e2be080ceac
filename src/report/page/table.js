// The sortable, searchable function table. Only a page of rows is in the document at a time.

const ROWS_IN_PAGE = 100;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: HotFunction) => number | string} key
 * @property {(row: HotFunction) => (Node | string)[]} cell
 * @property {boolean} [ascends] when first sorted by
 */

/** @param {string} title @param {(row: HotFunction) => number} key @returns {Column} */
function countColumn(title, key) {
  return { title, key, cell: (row) => [withCommas(key(row))] };
}

/** @param {Run} run @param {number} top the share that fills a bar @returns {Column} */
function shareColumn(run, top) {
  /** @param {HotFunction} row */
  const key = (row) => row.versions[run.index]?.share ?? 0;
  const title = run.label ? `Share ${run.label.toLowerCase()}` : "Share";
  return {
    title,
    key,
    cell: (row) => [
      meter(ratio(key(row), top), run.index),
      html("span", { class: "share" }, percent(key(row), 2)),
    ],
  };
}

/** @param {Run[]} runs @returns {Column[]} */
function figureColumns(runs) {
  const top = highest(runs, (run) => run.functions.at(0)?.share ?? 0);
  const shares = runs.map((run) => shareColumn(run, top));
  if (runs.length === 1) {
    /** @param {HotFunction} row */
    const key = (row) => row.percentile;
    return [
      ...shares,
      countColumn("Temperature", (row) => row.temperature),
      countColumn("Entries", (row) => row.count),
      countColumn("Instructions", (row) => row.instructions),
      countColumn("Bytes", (row) => row.size),
      { title: "Percentile", key, cell: (row) => [key(row).toFixed(4)], ascends: true },
    ];
  }
  /** @param {HotFunction} row */
  const change = (row) => (row.versions[1]?.share ?? 0) - (row.versions[0]?.share ?? 0);
  /** @param {HotFunction} row */
  const cell = (row) => [`${change(row) > 0 ? "+" : ""}${(100 * change(row)).toFixed(2)}`];
  const sizes = runs.map((run) =>
    countColumn(`Bytes ${run.label.toLowerCase()}`, (row) => row.versions[run.index]?.size ?? 0),
  );
  return [...shares, { title: "Change", key: change, cell }, ...sizes];
}

class FunctionTable {
  /** @param {Run[]} runs @param {(chosen: HotFunction) => void} choose */
  constructor(runs, choose) {
    this.runs = runs;
    this.choose = choose;
    // A function that is in both runs has one row.
    this.rows = runs.flatMap((run) =>
      run.functions.filter((row) => row.versions.find(Boolean) === row),
    );
    /** @type {Column[]} */
    this.columns = [
      {
        title: "Function",
        key: (row) => row.name,
        cell: (row) => this.nameCell(row),
        ascends: true,
      },
      ...figureColumns(runs),
    ];
    this.sortedBy = this.columns[1];
    this.ascending = false;
    this.shown = ROWS_IN_PAGE;
    /** @type {HotFunction | undefined} */
    this.selected = undefined;
    /** @type {Map<HotFunction, HTMLElement>} */
    this.elements = new Map();

    this.headings = this.columns.map((column) => {
      const sorter = button(column.title, () => this.sortBy(column));
      return html("th", { scope: "col" }, sorter);
    });
    one("#functions thead").append(html("tr", {}, ...this.headings));
    this.search = /** @type {HTMLInputElement} */ (one("#search"));
    this.search.addEventListener("input", () => this.show(ROWS_IN_PAGE));
    one("#more").addEventListener("click", () => this.show(2 * this.shown));
    this.show(ROWS_IN_PAGE);
  }

  /** @param {HotFunction} row */
  nameCell(row) {
    const title = `Percentile below ${this.runs[0].hot_cutoff}`;
    const name = button(row.name, () => this.choose(row), { class: "name", title: row.name });
    return [html("div", {}, name, row.hot ? html("span", { class: "hot", title }, "hot") : "")];
  }

  /** @param {Column} column */
  sortBy(column) {
    this.ascending = column === this.sortedBy ? !this.ascending : Boolean(column.ascends);
    this.sortedBy = column;
    this.rows.sort((a, b) => {
      const [first, second] = (this.ascending ? [a, b] : [b, a]).map(column.key);
      return Number(first > second) - Number(first < second);
    });
    this.show(ROWS_IN_PAGE);
  }

  /** @param {number} limit */
  show(limit) {
    this.shown = limit;
    const words = this.search.value.toLowerCase().split(/\s+/);
    const matches = this.rows.filter(({ name }) => {
      const lower = name.toLowerCase();
      return words.every((word) => lower.includes(word));
    });
    const body = one("#functions tbody");
    body.replaceChildren();
    this.elements.clear();
    for (const row of matches.slice(0, limit)) {
      const cells = this.columns.map((column) => html("td", {}, ...column.cell(row)));
      this.elements.set(row, body.appendChild(html("tr", {}, ...cells)));
    }
    this.headings.forEach((heading, index) => {
      const order = this.ascending ? "ascending" : "descending";
      heading.setAttribute("aria-sort", this.columns[index] === this.sortedBy ? order : "none");
    });
    one("#more").hidden = matches.length <= limit;
    one("#matches").textContent = this.describe(matches.length);
    this.select(this.selected);
  }

  /** @param {number} matches */
  describe(matches) {
    const isCut = this.runs.some((run) => run.functions.length < run.counted_function_count);
    const all = isCut
      ? `the ${withCommas(this.rows.length)} hottest`
      : `${withCommas(this.rows.length)} with counts`;
    return matches === this.rows.length ? all : `${withCommas(matches)} of ${all}`;
  }

  /** @param {HotFunction | undefined} chosen */
  select(chosen) {
    this.selected = chosen;
    for (const [row, element] of this.elements) {
      element.classList.toggle("selected", row.versions === chosen?.versions);
    }
  }
}
