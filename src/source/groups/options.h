#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace temper::source::groups {

// How a source file was compiled, less what names its input and outputs. Each list is in the
// command's order, and folders are absolute.
struct Options {
  std::vector<std::string> quote_paths;    // -iquote
  std::vector<std::string> bracket_paths;  // -I
  std::vector<std::string> system_paths;   // -isystem
  std::vector<std::string> defines;        // "-DNAME=VALUE" and "-UNAME"
  std::vector<std::string> forced_includes;
  std::vector<std::string> arguments;  // all the rest

  bool operator==(const Options&) const = default;
};

struct CompileCommand {
  std::string directory;
  std::string source;  // absolute
  // The path that debug information gives the source: another one under -fdebug-prefix-map.
  std::string recorded_source;
  std::string target;  // CMake's; empty if the object file's path names none
  Options options;
};

// `words` are what followed the compiler's name.
CompileCommand parse_command(std::span<const std::string> words, std::string_view directory,
                             std::string_view source);

// `path` as seen from `directory`, without "." and "..".
std::string resolve(std::string_view directory, std::string_view path);

// The defaults that depend on the language and the processor.
struct Defaults {
  bool has_exceptions = true;
  bool char_is_signed = true;
};

// A bit for each setting that changes the meaning of code inlined from a file without it.
using Settings = unsigned;
Settings read_settings(const Options& options, Defaults defaults);
// The flag behind the first difference; there must be one.
std::string_view differing_flag(Settings a, Settings b);

// An option that only one of the two has, or has in another place.
std::optional<std::string> first_difference(const Options& a, const Options& b);

}  // namespace temper::source::groups
