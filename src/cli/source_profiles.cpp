#include "cli/source_profiles.h"

#include <algorithm>

#include "report/json_writer.h"
#include "source/files.h"
#include "source/summary.h"
#include "support/error.h"
#include "support/output_file.h"
#include "support/text.h"

namespace temper::cli {
namespace {

using source::Function;
using source::Instance;
using source::ProfileFile;
using support::with_commas;

constexpr size_t kFunctionsShown = 20;

std::string headline(const ProfileFile& file) {
  const source::Summary summary = source::summarize(file.profile);
  return fmt::format(
      "{}: {}, {} at {}{}", source::describe(file.format),
      support::counted(file.profile.functions.size(), "function"),
      support::counted(summary.sum, "count"),
      support::counted(summary.counts, file.profile.uses_probes ? "probe" : "position"),
      file.profile.is_flow_sensitive ? ", flow-sensitive" : "");
}

std::vector<const Function*> hottest_first(const source::Profile& profile) {
  std::vector<const Function*> order;
  for (const Function& function : profile.functions) order.push_back(&function);
  std::ranges::stable_sort(order, std::greater(), [](const Function* f) { return f->body.total; });
  return order;
}

std::string as_text(const ProfileFile& file) {
  std::vector<const Function*> order = hottest_first(file.profile);
  order.resize(std::min(order.size(), kFunctionsShown));
  std::string text = fmt::format("{}\n\n{:>19}{:>17}  function\n", headline(file), "total", "head");
  for (const Function* function : order) {
    text += fmt::format("{:>19}{:>17}  {}\n", with_commas(function->body.total),
                        with_commas(function->body.head),
                        support::printable(support::demangle(function->name)));
  }
  return text;
}

void write_position(report::JsonWriter& json, source::Position position) {
  json.field("line", position.line);
  json.field("discriminator", position.discriminator);
}

void write_instance(report::JsonWriter& json, std::string_view name, const Instance& instance) {
  json.field("name", name);
  if (!instance.file.empty()) json.field("file", instance.file);
  if (instance.checksum != 0) json.address("checksum", instance.checksum);
  json.field("total", instance.total);
  json.key("positions").objects(instance.positions, [&](const auto& entry) {
    write_position(json, entry.first);
    json.field("count", entry.second.count);
    if (entry.second.targets.empty()) return;
    json.key("targets").object([&] {
      for (const auto& [target, count] : entry.second.targets) json.field(target, count);
    });
  });
  json.key("inlined").objects(instance.inlined, [&](const auto& entry) {
    write_position(json, entry.first.position);
    write_instance(json, entry.first.callee, entry.second);
  });
}

std::string as_json(const ProfileFile& file) {
  report::JsonWriter json;
  json.object([&] {
    json.field("format", source::describe(file.format));
    json.field("samples", source::summarize(file.profile).sum);
    json.field("probes", file.profile.uses_probes);
    json.field("flow_sensitive", file.profile.is_flow_sensitive);
    json.key("functions").objects(hottest_first(file.profile), [&](const Function* function) {
      json.field("head", function->body.head);
      if (function->first_run != 0) json.field("first_run", function->first_run);
      write_instance(json, function->name, function->body);
    });
  });
  return std::move(json).finish();
}

profile::Shares shares_of(const ProfileFile& file) {
  double whole = 0;
  for (const Function& function : file.profile.functions) whole += function.body.total;
  if (whole == 0) support::fail("{}: it has no counts to compare; export it again", file.path);
  profile::Shares shares;
  for (const Function& function : file.profile.functions) {
    shares.by_function[{"", std::string(function.name)}] = function.body.total / whole;
  }
  return shares;
}

}  // namespace

ProfileFile with_warnings(ProfileFile file, Console& console) {
  for (const std::string& line : file.warnings) console.warn(line);
  return file;
}

std::string show_source_profile(const std::string& path, bool wants_json, Console& console) {
  const ProfileFile file = with_warnings(source::read_profile_file(path), console);
  return wants_json ? as_json(file) : as_text(file);
}

void merge_source_profiles(std::span<const std::string> paths, std::span<const double> weights,
                           const std::string& output, Console& console) {
  const ProfileFile sum = with_warnings(source::merge(paths, weights), console);
  if (source::summarize(sum.profile).sum == 0) {
    support::fail("{}: there are no counts to merge; export it again", paths[0]);
  }
  support::write_atomically(output, source::write_profile(sum.profile, sum.format));
  console.note(headline(sum));
}

profile::Comparison compare_source_profiles(const std::string& before, const std::string& after,
                                            Console& console) {
  const std::string paths[] = {before, after};
  const ProfileFile a = with_warnings(source::read_profile_file(before, paths), console);
  const ProfileFile b = with_warnings(source::read_profile_file(after, paths), console);
  source::require_comparable(a, b);
  return profile::compare(shares_of(a), shares_of(b));
}

}  // namespace temper::cli
