#include "cfg/regions.h"

#include <algorithm>

#include "isa/decode.h"

namespace temper::cfg {

const Region& Regions::add(FunctionId id) {
  const Function& function = program_[id];
  const support::Bytes available = program_.binary().bytes_from(function.address);
  const support::Bytes code = available.first(std::min<size_t>(function.size, available.size()));
  Region region{function.range(), static_cast<uint32_t>(graph_.instructions.size()),
                std::vector<uint32_t>(code.size(), kNoIndex)};
  graph_.instructions.reserve(graph_.instructions.size() + code.size() / 4 + 4);
  for (size_t offset = 0; offset < function.size;) {
    const auto next = isa::decode(program_.arch(), code.subspan(offset), function.address + offset);
    if (!next) {
      doubt(Doubt::Undecodable);
      break;
    }
    region.index_at[offset] = graph_.instructions.size();
    graph_.instructions.push_back(*next);
    offset += next->length;
  }
  // A copy that temper made has an unwind entry for each of its pieces.
  for (uint64_t address = function.address; address < region.code.end;) {
    const auto fde = program_.frames().find(address);
    if (!fde) break;
    address = fde->code.end;
    if (fde->lsda == 0) continue;
    const auto table = unwind::read_exception_table(program_.binary(), *fde);
    table ? void(std::ranges::copy(table->call_sites, std::back_inserter(region.call_sites)))
          : doubt(Doubt::BadExceptionTable);
  }
  graph_.regions.push_back(id);
  return regions_.emplace_back(std::move(region));
}

bool Regions::ends_at(uint64_t address) const {
  return std::ranges::any_of(regions_,
                             [&](const Region& region) { return region.code.end == address; });
}

std::optional<FunctionId> Regions::fragment_at(uint64_t address, Via via) const {
  const std::optional<FunctionId> id = program_.function_containing(address);
  if (!id || program_[graph_.function].kind != FunctionKind::Normal) return std::nullopt;
  const Function& other = program_[*id];
  if (other.kind == FunctionKind::Fragment) return id;
  if (other.kind != FunctionKind::Normal || !program_.symbols(*id).empty()) return std::nullopt;
  // Stripped, the fragment of a function with no frame looks like a function. It gives itself
  // away by holding a case of a switch, or by jumping back.
  if (address == other.address && via == Via::Jump) return std::nullopt;
  return (address != other.address && via == Via::Table) || jumps_back(other) ? id : std::nullopt;
}

bool Regions::jumps_back(const Function& other) const {
  const support::Bytes code = program_.binary().bytes_from(other.address);
  for (size_t offset = 0; offset < std::min<size_t>(other.size, code.size());) {
    const auto next = isa::decode(program_.arch(), code.subspan(offset), other.address + offset);
    if (!next) return false;
    if (next->is_direct_jump() && body().contains(next->target()) &&
        next->target() != body().begin) {
      return true;
    }
    offset += next->length;
  }
  return false;
}

}  // namespace temper::cfg
