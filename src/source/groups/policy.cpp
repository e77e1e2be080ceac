#include "source/groups/policy.h"

namespace temper::source::groups {

std::optional<Objection> check_compatible(const Module& caller, const Module& callee) {
  for (const Module* module : {&caller, &callee}) {
    if (module->has_options()) continue;
    const bool is_unknown = module->record == Record::None;
    return Objection{is_unknown ? Reason::NoOptions : Reason::ConflictingOptions, module->name};
  }
  if (callee.is_excluded) return Objection{Reason::Excluded, callee.name};
  if (caller.language != callee.language || caller.language == Language::Other) {
    return Objection{Reason::Language};
  }
  if (caller.settings != callee.settings) {
    return Objection{Reason::Flags, std::string(differing_flag(caller.settings, callee.settings))};
  }
  return std::nullopt;
}

}  // namespace temper::source::groups
