#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace temper::source::groups {

// What one file would show of itself to the text after it, and what it would notice of the text
// before it. Every arm of an #if counts. Names refer to the file's text.
struct Outline {
  struct Macro {
    std::string definitions;    // all of them, as tokens
    bool outlasts_file = true;  // its last directive is not an #undef of the file's own definition
  };
  struct Include {
    std::string_view name;
    bool is_quoted = false;
  };

  std::vector<Include> includes;
  bool has_guard = false;
  std::map<std::string_view, Macro> macros;
  // Using-directives and pragmas, which stay in force.
  std::set<std::string> modes;
  // File-scope names that another file may define differently: statics, types and constants.
  std::set<std::string_view> locals;
  // The locals that would capture another file's calls: static, or in an unnamed namespace.
  absl::flat_hash_set<std::string_view> internal;
  // A static function with a static variable, of which each file that includes it has its own.
  std::string_view stateful_function;
  absl::flat_hash_set<std::string_view> declared;  // at file scope, in any way
  absl::flat_hash_set<std::string_view> called;
  absl::flat_hash_set<std::string_view> tested;  // by #if and its kin
  absl::flat_hash_set<std::string_view> mentioned;
};

Outline make_outline(std::string_view text);

}  // namespace temper::source::groups
