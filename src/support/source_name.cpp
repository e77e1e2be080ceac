#include "support/source_name.h"

namespace temper::support {
namespace {

int depth_after(char letter, int depth) {
  if (letter == '(' || letter == '<' || letter == '[') return depth + 1;
  return depth > 0 && (letter == ')' || letter == '>' || letter == ']') ? depth - 1 : depth;
}

// Only ABI tags and template arguments may come before them.
bool leads_to_parameters(std::string_view rest) {
  int depth = 0;
  for (const char letter : rest) {
    if (depth == 0 && letter != '<' && letter != '[' && letter != ' ') return letter == '(';
    depth = depth_after(letter, depth);
  }
  return false;
}

}  // namespace

bool is_source_name(std::string_view name, std::string_view demangled) {
  if (name == demangled) return true;
  int depth = 0;
  for (size_t at = 0; at < demangled.size(); ++at) {
    // A template's name follows its return type.
    if (depth == 0 && (at == 0 || demangled[at - 1] == ' ') &&
        demangled.substr(at).starts_with(name) &&
        leads_to_parameters(demangled.substr(at + name.size()))) {
      return true;
    }
    depth = depth_after(demangled[at], depth);
  }
  return false;
}

}  // namespace temper::support
