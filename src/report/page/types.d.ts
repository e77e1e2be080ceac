// The data that page.cpp writes, for the type checker. An offset is an address less the run's base.

interface Fate {
  description: string;
  count: number;
}

interface Instruction {
  address: string;
  text: string;
  line?: number;
  inlined_from?: { file: string; line: number };
}

interface Block {
  address: string;
  count: number;
  status: string;
  mispredict_ratio?: number;
  successors: { block: number; kind: string; count: number; ratio: number }[];
  calls: { callee: string; count: number }[];
  instructions: Instruction[];
}

interface Graph {
  name: string;
  address: string;
  count: number;
  temperature: number;
  percentile: number;
  partial: boolean;
  doubt?: string;
  file: string;
  blocks: Block[];
  lines: { line: number; count?: number; text: string }[];
}

/** Name, count, temperature, instructions, percentile, hot; then each part's offset and size. */
type TableRow = [string, number, number, number, number, boolean, ...number[]];

interface RunData {
  binary: string;
  evidence: "samples" | "traces" | "exact";
  mispredict_source: "hardware" | "simulated" | "none";
  global_temperature: number;
  hot_cutoff: number;
  function_count: number;
  counted_function_count: number;
  samples: Fate[];
  branches: Fate[];
  warnings: string[];
  base: string;
  counters: Record<string, number>;
  code: { name: string; offset: number; size: number }[];
  sections: { name: string; hotness: number; utilization: number }[];
  working_sets: { bucket_size: number; hot: number; touched: number }[];
  curve: { bytes: number; share: number }[];
  /** Each step is the distance in buckets from the filled bucket before, or from the base. */
  map: { bucket_size: number; steps: number[]; counts: number[] };
  table: TableRow[];
  graphs: Graph[];
}

// What the scripts make of it.

interface HotFunction {
  name: string;
  count: number;
  temperature: number;
  share: number;
  instructions: number;
  percentile: number;
  hot: boolean;
  size: number;
  parts: { offset: number; size: number }[];
  /** The same function in each run, where it has counts there. */
  versions: (HotFunction | undefined)[];
}

interface Run extends RunData {
  index: number;
  /** "Before" or "After"; empty if there is one run. */
  label: string;
  functions: HotFunction[];
}
