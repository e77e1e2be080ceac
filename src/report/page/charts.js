// The cards of summary figures. Each shows every run, in the run's own colour.

const MOST_SECTIONS = 5;

/** @param {string} title @param {string} unit @param {(Node | string)[]} children */
function card(title, unit, ...children) {
  const heading = html("div", { class: "bar" }, html("h2", {}, title), muted(unit));
  return html("div", { class: "card" }, heading, ...children);
}

/**
 * One group of bars for each name, with a bar for each run that `valueOf` has a value for.
 * @param {Run[]} runs
 * @param {string[]} names
 * @param {(run: Run, name: string) => {share: number, text: string} | undefined} valueOf
 */
function barChart(runs, names, valueOf) {
  const rows = names.flatMap((name) => [
    html("dt", { title: name }, name),
    ...runs.map((run) => {
      const { share, text } = valueOf(run, name) ?? { share: 0, text: "–" };
      return html("dd", { title: run.label }, meter(share, run.index), html("span", {}, text));
    }),
  ]);
  return html("dl", { class: "bars" }, ...rows);
}

/** @param {Run[]} runs */
function sectionChart(runs) {
  const sections = runs.flatMap((run) => run.sections).filter(({ hotness }) => hotness > 0);
  const names = new Set(sections.sort((a, b) => b.hotness - a.hotness).map(({ name }) => name));
  const chart = barChart(runs, [...names].slice(0, MOST_SECTIONS), (run, name) => {
    const row = run.sections.find((section) => section.name === name);
    const text = row && `${percent(row.hotness)} · ${percent(row.utilization, 0)} used`;
    return row && { share: row.hotness, text: text ?? "" };
  });
  return card("Sections", "share of own counts", chart);
}

/** @param {Run[]} runs */
function accountingChart(runs) {
  // Exact counts come with no samples, and sometimes with no branches either.
  const unit = runs.some((run) => run.samples.length > 0) ? "samples" : "branches";
  const names = new Set(runs.flatMap((run) => run[unit].map((fate) => fate.description)));
  const chart = barChart(runs, [...names], (run, name) => {
    const count = run[unit].find((fate) => fate.description === name)?.count ?? 0;
    const total = sum(run[unit], (fate) => fate.count);
    return { share: ratio(count, total), text: withCommas(count) };
  });
  const body = names.size > 0 ? chart : muted("These counts were not sampled.");
  return card(`Where the ${unit} went`, "", body);
}

/** @param {Run[]} runs */
function counterChart(runs) {
  const counters = {
    branches: "total branches",
    "taken branches": "taken branches",
    calls: "all function calls",
    loads: "executed load instructions",
    stores: "executed store instructions",
  };
  /** @param {Run} run @param {string} name */
  const rate = (run, name) => {
    const counter = counters[/** @type {keyof typeof counters} */ (name)];
    return ratio(run.counters[counter], run.counters["executed instructions"]);
  };
  const names = Object.keys(counters);
  const top = highest(runs, (run) => highest(names, (name) => rate(run, name)));
  const chart = barChart(runs, names, (run, name) => ({
    share: ratio(rate(run, name), top),
    text: (1000 * rate(run, name)).toFixed(1),
  }));
  return card("Executed", "per 1,000 instructions", chart);
}

/** The share of all counts in the hottest so many bytes. @param {Run[]} runs */
function workingSetCurve(runs) {
  const [left, right, top, bottom] = [34, 284, 6, 86];
  const smallest = 64;
  const largest = Math.max(
    1024,
    highest(runs, (run) => run.curve.at(-1)?.bytes ?? 0),
  );
  /** @param {number} bytes */
  const x = (bytes) =>
    left + ((right - left) * Math.log(bytes / smallest)) / Math.log(largest / smallest);
  /** @param {number} share */
  const y = (share) => bottom - (bottom - top) * share;

  const label = "Share of all counts against the amount of hottest code";
  const chart = svg("svg", { viewBox: "0 0 300 102", role: "img", "aria-label": label });
  for (const share of [0, 0.5, 1]) {
    chart.append(
      svg("line", { x1: left, x2: right, y1: y(share), y2: y(share) }),
      svg("text", { x: left - 4, y: y(share) + 3, "text-anchor": "end" }, percent(share, 0)),
    );
  }
  for (let bytes = smallest; bytes <= largest; bytes *= largest > 65536 ? 16 : 4) {
    chart.append(svg("text", { x: x(bytes), y: 99, "text-anchor": "middle" }, humanSize(bytes)));
  }
  for (const run of runs) {
    const points = run.curve.map(({ bytes, share }) => `${x(bytes)},${y(share)}`).join(" ");
    chart.append(svg("polyline", { points, class: `series${run.index}` }));
  }
  return chart;
}

/** @param {Run[]} runs */
function workingSetChart(runs) {
  const sizes = runs[0].working_sets.map(({ bucket_size }) => humanSize(bucket_size));
  const rows = runs.map((run) => {
    const cells = run.working_sets.map(({ hot, touched }) =>
      html("td", { title: `${withCommas(touched)} touched` }, withCommas(hot)),
    );
    return html("tr", { class: `series${run.index}`, title: run.label }, ...cells);
  });
  const table = html(
    "table",
    { class: "sets" },
    html("caption", {}, "Lines or pages that hold 99% of the counts"),
    html("tr", {}, ...sizes.map((size) => html("th", {}, size))),
    ...rows,
  );
  return card("Working set", "hottest code first", workingSetCurve(runs), table);
}

/** @param {Run[]} runs */
function charts(runs) {
  return [sectionChart, workingSetChart, counterChart, accountingChart].map((draw) => draw(runs));
}
