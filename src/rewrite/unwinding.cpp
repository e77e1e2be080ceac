#include "rewrite/unwinding.h"

#include <algorithm>

namespace temper::rewrite {
namespace {

std::optional<Unwinding> read_region(const cfg::Program& program, cfg::FunctionId region) {
  const std::optional<unwind::Fde> fde = program.frames().find(program[region].address);
  if (!fde) return Unwinding{};
  Unwinding unwinding{unwind::read_frame_rules(*fde)};
  if (!unwinding.rules) return std::nullopt;
  if (fde->lsda != 0) unwinding.exceptions = unwind::read_exception_table(program.binary(), *fde);
  return unwinding;
}

// Exceptions pass through a function that has no table. Within a table, that takes a call site.
void list_call_sites(const Unwinding& unwinding, support::AddressRange code,
                     std::vector<unwind::CallSite>& sites) {
  if (!unwinding.exceptions) return sites.push_back({code});
  const std::vector<unwind::CallSite>& own = unwinding.exceptions->call_sites;
  sites.insert(sites.end(), own.begin(), own.end());
}

void take_in_guests(const passes::Function& function, Unwinding& host) {
  const cfg::Program& program = function.program;
  std::vector<cfg::FunctionId> guests = function.guests;
  std::ranges::sort(guests);
  guests.erase(std::unique(guests.begin(), guests.end()), guests.end());
  std::vector<unwind::CallSite> sites;
  list_call_sites(host, program[function.graph.function].range(), sites);
  for (const cfg::FunctionId id : guests) {
    const Unwinding guest = *read_region(program, id);
    host.rules->absorb(*guest.rules, program[id].range());
    list_call_sites(guest, program[id].range(), sites);
    if (guest.exceptions && !host.exceptions) {
      host.exceptions.emplace();
      host.rules->cie = guest.rules->cie;
    }
  }
  if (!host.exceptions) return;
  std::ranges::stable_sort(sites, {}, [](const unwind::CallSite& site) { return site.code.begin; });
  host.exceptions->call_sites = std::move(sites);
}

}  // namespace

unwind::FrameState Unwinding::state_at(uint64_t origin, uint16_t stack_shift) const {
  unwind::FrameState state = rules->state_at(origin);
  if (state.cfa_register == unwind::kStackPointer) state.cfa_offset += stack_shift;
  return state;
}

std::optional<std::vector<Unwinding>> read_unwinding(const passes::Function& function) {
  std::vector<Unwinding> regions;
  for (const cfg::FunctionId id : function.graph.regions) {
    std::optional<Unwinding> region = read_region(function.program, id);
    if (!region) return std::nullopt;
    regions.push_back(std::move(*region));
  }
  if (!function.guests.empty()) take_in_guests(function, regions.front());
  return regions;
}

}  // namespace temper::rewrite
