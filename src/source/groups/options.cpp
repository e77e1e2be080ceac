#include "source/groups/options.h"

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>

namespace temper::source::groups {
namespace {

using List = std::vector<std::string> Options::*;

struct ValueFlag {
  std::string_view flag;
  List list = nullptr;  // null if the value names an output
  bool is_folder = false;
};

// Each takes its value joined or as the next word.
constexpr std::array<ValueFlag, 11> kValueFlags{{{"-iquote", &Options::quote_paths, true},
                                                 {"-I", &Options::bracket_paths, true},
                                                 {"-isystem", &Options::system_paths, true},
                                                 {"-D", &Options::defines},
                                                 {"-U", &Options::defines},
                                                 {"-include", &Options::forced_includes},
                                                 {"-o"},
                                                 {"-MF"},
                                                 {"-MT"},
                                                 {"-MQ"},
                                                 {"-MJ"}}};

struct Setting {
  std::array<std::string_view, 2> on;
  std::array<std::string_view, 2> off;
};

constexpr std::array<Setting, 6> kSettings{{
    {{"-fexceptions"}, {"-fno-exceptions"}},
    {{"-fsigned-char", "-fno-unsigned-char"}, {"-funsigned-char", "-fno-signed-char"}},
    {{"-frtti"}, {"-fno-rtti"}},
    {{"-fstrict-aliasing"}, {"-fno-strict-aliasing"}},
    // Sized delete has two spellings, and the compilers that know each differ in its default.
    {{"-fsized-deallocation"}, {"-fno-sized-deallocation"}},
    {{"-fsized-delete"}, {"-fno-sized-delete"}},
}};

const ValueFlag* find_value_flag(std::string_view word) {
  if (word == "-include-pch") return nullptr;
  const auto* found = std::ranges::find_if(
      kValueFlags, [&](const ValueFlag& known) { return word.starts_with(known.flag); });
  return found == kValueFlags.end() ? nullptr : found;
}

// CMake puts the objects of TARGET under CMakeFiles/TARGET.dir/.
std::string target_of(std::string_view object) {
  constexpr std::string_view kFolder = "CMakeFiles/";
  const size_t folder = object.find(kFolder);
  if (folder == std::string_view::npos) return {};
  object.remove_prefix(folder + kFolder.size());
  const size_t end = object.find(".dir/");
  return std::string(end == std::string_view::npos ? "" : object.substr(0, end));
}

// The last mapping that fits wins.
std::string remap(std::string_view path, std::span<const std::string> arguments) {
  std::string result(path);
  for (std::string_view word : arguments) {
    if (!word.starts_with("-fdebug-prefix-map=") && !word.starts_with("-ffile-prefix-map="))
      continue;
    word.remove_prefix(word.find('=') + 1);
    const size_t equals = word.rfind('=');
    if (equals != std::string_view::npos && path.starts_with(word.substr(0, equals))) {
      result = std::string(word.substr(equals + 1)).append(path.substr(equals));
    }
  }
  return result;
}

}  // namespace

std::string resolve(std::string_view directory, std::string_view path) {
  std::string whole = (std::filesystem::path(directory) / path).lexically_normal();
  if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
  return whole;
}

CompileCommand parse_command(std::span<const std::string> words, std::string_view directory,
                             std::string_view source) {
  CompileCommand command{std::string(directory), resolve(directory, source)};
  Options& options = command.options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (const ValueFlag* known = find_value_flag(word)) {
      std::string value = word.substr(known->flag.size());
      if (value.empty() && i + 1 < words.size()) value = words[++i];
      if (known->flag == "-o") command.target = target_of(value);
      if (known->is_folder) value = resolve(directory, value);
      if (known->list == &Options::defines) value.insert(0, known->flag);
      if (known->list != nullptr) (options.*known->list).push_back(std::move(value));
    } else if (!word.starts_with('-') && resolve(directory, word) == command.source) {
      source = word;
    } else if (word != "-c" && word != "-MD" && word != "-MMD" && word != "-MP") {
      options.arguments.push_back(word);
    }
  }
  command.recorded_source =
      resolve(remap(directory, options.arguments), remap(source, options.arguments));
  return command;
}

Settings read_settings(const Options& options, Defaults defaults) {
  const std::array<bool, kSettings.size()> initial{
      defaults.has_exceptions, defaults.char_is_signed, true, true, true, false};
  Settings settings = 0;
  for (size_t i = 0; i < kSettings.size(); ++i) {
    bool is_on = initial[i];
    for (const std::string& word : options.arguments) {
      if (word.empty()) continue;
      if (std::ranges::count(kSettings[i].on, word) != 0) is_on = true;
      if (std::ranges::count(kSettings[i].off, word) != 0) is_on = false;
    }
    settings |= Settings{is_on} << i;
  }
  return settings;
}

std::string_view differing_flag(Settings a, Settings b) {
  return kSettings.at(std::countr_zero(a ^ b)).on[0];
}

std::optional<std::string> first_difference(const Options& a, const Options& b) {
  for (const List list : {&Options::quote_paths, &Options::bracket_paths, &Options::system_paths,
                          &Options::defines, &Options::forced_includes, &Options::arguments}) {
    const auto [in_a, in_b] = std::ranges::mismatch(a.*list, b.*list);
    const bool a_ended = in_a == (a.*list).end();
    if (a_ended && in_b == (b.*list).end()) continue;
    const bool is_extra_in_b =
        a_ended || (in_b != (b.*list).end() && std::ranges::count(b.*list, *in_a) != 0);
    return is_extra_in_b ? *in_b : *in_a;
  }
  return std::nullopt;
}

}  // namespace temper::source::groups
