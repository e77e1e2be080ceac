// Reads the data and puts the page together.

/** @param {RunData} run @param {TableRow} row @returns {HotFunction} */
function readFunction(run, [name, count, temperature, instructions, percentile, hot, ...rest]) {
  const parts = [];
  for (let i = 0; i < rest.length; i += 2) parts.push({ offset: rest[i], size: rest[i + 1] });
  const share = ratio(temperature, run.global_temperature);
  const size = sum(parts, (part) => part.size);
  return {
    name,
    count,
    temperature,
    share,
    instructions,
    percentile,
    hot,
    size,
    parts,
    versions: [],
  };
}

/** Pairs functions across runs by name; those that share a name pair up by rank. @param {Run[]} runs */
function pairFunctions(runs) {
  /** @type {Map<string, HotFunction[]>} */
  const unpaired = new Map();
  for (const each of runs[0].functions) {
    each.versions = [each];
    if (!unpaired.has(each.name)) unpaired.set(each.name, []);
    unpaired.get(each.name)?.push(each);
  }
  for (const each of runs[1]?.functions ?? []) {
    each.versions = unpaired.get(each.name)?.shift()?.versions ?? [undefined];
    each.versions.push(each);
  }
}

/** @returns {Run[]} */
function readRuns() {
  /** @type {RunData[]} */
  const data = JSON.parse(one("#data").textContent ?? "");
  const runs = data.map((run, index) => ({
    ...run,
    index,
    label: data.length > 1 ? ["Before", "After"][index] : "",
    functions: run.table.map((row) => readFunction(run, row)),
  }));
  pairFunctions(runs);
  return runs;
}

/** @param {Run} run */
function summary(run) {
  const evidence = { samples: "Plain samples", traces: "Branch traces", exact: "Exact counts" };
  const lines = run.working_sets[0];
  const figures = [
    [evidence[run.evidence], run.evidence === "samples" ? "counts are inferred" : "profile"],
    [withCommas(run.counted_function_count), `of ${withCommas(run.function_count)} functions seen`],
    [humanSize(lines.hot * lines.bucket_size), "holds 99% of counts"],
    [roughly(run.global_temperature), "temperature"],
  ];
  const label = `${run.label}: ${baseName(run.binary)}`;
  const cells = figures.map(([value, name]) => html("div", {}, html("b", {}, value), muted(name)));
  return [
    run.label ? html("h2", { class: `run series${run.index}`, title: run.binary }, label) : "",
    html("div", { class: "figures" }, ...cells),
    ...run.warnings.map((warning) => html("p", { class: "warning" }, warning)),
  ];
}

function main() {
  const runs = readRuns();
  const title = runs.map((run) => baseName(run.binary)).join(" → ");
  one("#title").textContent = title;
  document.title = `${title} · temper report`;

  /** @param {HotFunction} chosen @param {Run} [run] */
  const select = (chosen, run) => {
    const addresses = runs.map((each) => {
      const version = chosen.versions[each.index];
      return version && addressOf(each, version.parts[0].offset);
    });
    table.select(chosen);
    heatmaps.forEach((heatmap, index) => heatmap.select(chosen.versions[index]));
    inspector.show(chosen.name, addresses, run);
  };
  const inspector = new Inspector(runs);
  const table = new FunctionTable(runs, (chosen) => {
    select(chosen);
    one("#inspector").scrollIntoView({ block: "nearest" });
  });
  const maps = runs.map((run) => new CodeMap(run));
  const heatmaps = runs.map((run) => new Heatmap(run, maps, select));
  for (const run of runs) {
    one("#heat").append(
      html("div", { class: "card" }, ...summary(run), heatmaps[run.index].element),
    );
  }
  one("#charts").append(...charts(runs));

  // The first graph is that of the function asked for, or else of the hottest.
  const [run] = runs;
  const graph = run.graphs.at(0);
  const first = run.functions.find(
    (each) => addressOf(run, each.parts[0].offset) === graph?.address,
  );
  if (first) select(first);
  else if (graph) inspector.show(graph.name, [graph.address]);

  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === table.search) return;
    event.preventDefault();
    table.search.focus();
  });
}

main();
