#include "profile/recording/simulation.h"

#include "isa/decode.h"

namespace temper::profile {

void Simulation::run(const perf::TimedRecord& record, uint32_t tid, const MemoryView& view) {
  if (record.event->branch_mode() != perf::BranchMode::Trace) return;
  const std::optional<perf::Sample> sample = record.event->parse_sample(record.bytes());
  if (!sample) return;
  Locator locator;
  locator.look_in(view);
  Tally ignored;
  const std::span<const Step> steps = read_trace(*sample, 0, locator, steps_, ignored);

  std::unique_ptr<runtime::BranchPredictor>& predictor = predictors_[tid];
  if (!predictor) predictor = std::make_unique<runtime::BranchPredictor>();
  const uint32_t event = record.event->index();
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (!step->has_run()) continue;
    const auto [known, is_new] =
        runs_.try_emplace({step->to, uint64_t{event} << 32 | step->length()});
    if (is_new) known->second = decode(event, *step);
    const Run run = known->second;
    for (uint32_t index = run.begin; index < run.end; ++index) {
      PredictionCount& count = sites_[run_sites_[index]].count;
      ++count.executed;
      const bool taken = run.last_is_taken && index + 1 == run.end;
      count.mispredicts += predictor->mispredicts(count.address, taken) ? 1 : 0;
    }
  }
}

const Simulation::Code* Simulation::code_of(ModuleId id) {
  const auto [entry, is_new] = code_.try_emplace(id);
  if (is_new) {
    const Module module = modules_.describe(id);
    if (const std::optional<elf::Binary> binary = find_code_(modules_.key_of(id), module)) {
      entry->second = std::make_unique<Code>(Code{*binary, Placement(*binary, module.anchor)});
    }
  }
  return entry->second.get();
}

// A run that the code contradicts has no branches.
Simulation::Run Simulation::decode(uint32_t event, const Step& step) {
  const Place place = modules_.place_of(step.to);
  const Code* code = code_of(place.module);
  const uint64_t first = code == nullptr ? kOutside : code->placement.address_of(place.offset);
  if (first == kOutside) return {};
  const isa::Arch arch = isa::arch_of(code->binary.header().e_machine);
  const support::Bytes bytes = code->binary.bytes_from(first);
  const uint32_t begin = run_sites_.size();
  for (uint64_t offset = 0; offset <= step.length();) {
    const std::optional<isa::Instruction> instruction =
        isa::decode(arch, bytes.subspan(offset), first + offset);
    if (!instruction) break;
    const bool is_conditional = instruction->flow == isa::Flow::ConditionalJump;
    if (is_conditional) {
      const auto [number, is_new] =
          site_numbers_.try_emplace({step.to + offset, event}, sites_.size());
      if (is_new) sites_.push_back({event, step.to + offset, {.address = first + offset}});
      run_sites_.push_back(number->second);
    }
    if (offset == step.length())
      return {begin, static_cast<uint32_t>(run_sites_.size()), is_conditional};
    if (!instruction->may_continue()) break;
    offset += instruction->length;
  }
  run_sites_.resize(begin);
  return {};
}

}  // namespace temper::profile
