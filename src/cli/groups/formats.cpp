#include "cli/groups/formats.h"

#include <fmt/core.h>

#include <array>

#include "report/json_writer.h"
#include "support/text.h"

namespace temper::cli {
namespace {

using namespace source::groups;

struct ReasonText {
  std::string_view key;
  std::string_view words;
};

// In the order of the enumerations.
constexpr std::array<ReasonText, 9> kReasons{{
    {"no-options", "no record of the options"},
    {"conflicting-options", "compiled twice with different options"},
    {"excluded", "excluded"},
    {"language", "different languages"},
    {"flags", "different flags"},
    {"memory", "over --max-memory"},
    {"target", "not in one CMake target"},
    {"options", "different options"},
    {"names", "clashing names"},
}};
constexpr std::array<std::string_view, 3> kLanguages{"c", "c++", "other"};
constexpr std::array<std::string_view, 4> kRecords{"none", "conflicting", "switches", "whole"};

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string as_word(const Module& module) {
  return support::printable(with_backslashes(module.name, "\\ :"));
}

std::string cmake_text(std::string_view text) { return with_backslashes(text, "\\\"$"); }

std::string cmake_path(std::string_view path, std::string_view root) {
  const bool is_inside =
      !root.empty() && path.starts_with(root) && path.substr(root.size()).starts_with('/');
  return is_inside ? "${CMAKE_SOURCE_DIR}" + cmake_text(path.substr(root.size()))
                   : cmake_text(path);
}

template <class Strings>
void write_strings(report::JsonWriter& json, std::string_view key, const Strings& strings) {
  json.key(key).array([&] {
    for (const auto& text : strings) json.value(text);
  });
}

void write_options(report::JsonWriter& json, const Module& module) {
  json.field("record", kRecords.at(static_cast<size_t>(module.record)));
  json.field("directory", module.directory);
  write_strings(json, "quote_paths", module.options.quote_paths);
  write_strings(json, "bracket_paths", module.options.bracket_paths);
  write_strings(json, "system_paths", module.options.system_paths);
  write_strings(json, "defines", module.options.defines);
  write_strings(json, "forced_includes", module.options.forced_includes);
  write_strings(json, "arguments", module.options.arguments);
}

void write_modules(report::JsonWriter& json, const Modules& modules, const Grouping& grouping) {
  support::IdVector<ModuleId, bool> is_exported(modules.size());
  for (const std::vector<ModuleId>& companions : grouping.companions) {
    for (const ModuleId id : companions) is_exported[id] = true;
  }
  json.key("modules").objects(modules.ids(), [&](ModuleId id) {
    const Module& module = modules[id];
    json.field("name", module.name);
    json.field("path", module.path);
    json.field("language", kLanguages.at(static_cast<size_t>(module.language)));
    json.field("memory", module.memory);
    json.field<bool>("exported", is_exported[id]);
    json.key("auxiliaries").array([&] {
      for (const ModuleId other : grouping.companions[id]) json.value(modules[other].name);
    });
    write_strings(json, "targets", module.targets);
    json.key("options").object([&] { write_options(json, module); });
  });
}

}  // namespace

std::string groups_as_text(const Modules& modules, const Grouping& grouping) {
  support::IdVector<ModuleId, std::string> words;
  for (const Module& module : modules) words.add(as_word(module));
  std::string text;
  for (const ModuleId id : modules.ids()) {
    if (grouping.companions[id].empty()) continue;
    text += words[id] + ':';
    for (const ModuleId other : grouping.companions[id]) text.append(" ").append(words[other]);
    text += '\n';
  }
  return text;
}

std::string groups_as_json(const Modules& modules, const Grouping& grouping) {
  report::JsonWriter json;
  json.object([&] {
    json.field("calls", grouping.all_calls);
    json.field("integrated_calls", grouping.integrated_calls);
    write_modules(json, modules, grouping);
    json.key("refusals").objects(grouping.refusals, [&](const Refusal& refusal) {
      json.field("caller", modules[refusal.caller].name);
      json.field("callee", modules[refusal.callee].name);
      json.field("calls", refusal.count);
      json.field("reason", kReasons.at(static_cast<size_t>(refusal.objection.reason)).key);
      json.field("detail", refusal.objection.detail);
    });
  });
  return std::move(json).finish();
}

std::string groups_as_cmake(const Modules& modules, const Grouping& grouping,
                            std::string_view source_root) {
  std::string text =
      "# Unity groups chosen by 'temper groups'. Include this file at the end of the top-level\n"
      "# CMakeLists.txt. It needs CMake 3.18.\n";
  unsigned number = 0;
  for (const ModuleId id : modules.ids()) {
    const std::vector<ModuleId>& others = grouping.companions[id];
    if (others.empty() || others[0] < id) continue;
    std::string targets;
    for (const std::string& name : modules[id].targets) {
      targets += fmt::format("\"{}\" ", cmake_text(name));
    }
    std::string files = fmt::format("  \"{}\"\n", cmake_path(modules[id].path, source_root));
    for (const ModuleId other : others) {
      files += fmt::format("  \"{}\"\n", cmake_path(modules[other].path, source_root));
    }
    text += fmt::format(
        "\nset_target_properties({0}PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)\n"
        "set_source_files_properties(\n{1}"
        "  TARGET_DIRECTORY {0}PROPERTIES UNITY_GROUP temper_{2})\n",
        targets, files, ++number);
  }
  return text;
}

std::string workloads_as_json(const Workloads& workloads) {
  report::JsonWriter json;
  json.object([&] {
    for (const auto& [root, imports] : workloads) write_strings(json, root, imports);
  });
  return std::move(json).finish();
}

std::string explain(const Objection& objection) {
  const std::string words(kReasons.at(static_cast<size_t>(objection.reason)).words);
  return objection.detail.empty() ? words : fmt::format("{} ({})", words, objection.detail);
}

}  // namespace temper::cli
