// The records that say what processes exist and what they have mapped.
#pragma once

#include <string>
#include <string_view>

#include "perf/event.h"

namespace temper::perf {

struct MapRecord {
  uint32_t pid = 0;
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
  std::string_view path;
  std::string build_id;  // hex; usually empty, and given in Metadata
  bool is_kernel = false;
  bool is_host_code = false;  // not data, and not a virtual machine's
  bool is_on_huge_pages = false;
};

struct NameRecord {
  Thread thread;
  std::string_view name;
  bool is_exec = false;
};

struct ForkRecord {
  Thread child;
  Thread parent;
  // perf made it up for a thread that was already running, and lists its mappings next.
  bool is_synthesized = false;
};

// `source` names the recording in errors.
MapRecord parse_map(support::Bytes record, std::string_view source);
NameRecord parse_name(support::Bytes record, std::string_view source);
// An exit record has the same fields.
ForkRecord parse_fork(support::Bytes record, std::string_view source);

// The text before the first NUL.
std::string_view padded_text(support::Bytes bytes);

}  // namespace temper::perf
