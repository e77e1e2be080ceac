#include "source/gcc/shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "source/convert/runs.h"
#include "source/gcc/parts.h"
#include "source/names.h"
#include "source/summary.h"
#include "support/text.h"

namespace temper::source::gcc {
namespace {

// Counts are scaled until the largest is at least this. GCC divides them as it inlines, and takes a
// count of 1 or less for cold.
constexpr double kLeastPeak = 1e8;
// GCC takes for hot the largest counts that make up this many millionths of the sum.
constexpr uint32_t kHotCutoff = 990000;

template <class Visit>
void for_all_instances(Profile& profile, const Visit& visit) {
  for (Function& function : profile.functions)
    for_each_instance(function.name, function.body, visit);
}

// Where GCC does not inline a call again, the count of its block has to come from the call's line.
void count_inlined_calls(Profile& profile) {
  for_all_instances(profile, [](std::string_view, Instance& body) {
    for (const auto& [site, callee] : body.inlined) {
      body.positions.try_emplace(site.position, Tally{callee.head});
    }
  });
}

// Before release 16, GCC drops the counts of a call that it does not inline again. So each inlined
// function also gets a body of its own, the sum of its copies.
void outline_inlined_calls(Profile& profile) {
  std::map<Declaration, Instance> sums;
  for (const Function& function : profile.functions) {
    for_each_instance(function.name, function.body,
                      [&](std::string_view name, const Instance& body) {
                        if (&body != &function.body && body.total != 0)
                          add(sums[declaration_of(name, body)], body);
                      });
  }
  std::map<std::string_view, size_t> uses;
  for (Function& function : profile.functions) {
    ++uses[function.name];
    if (auto sum = sums.extract(declaration_of(function.name, function.body))) {
      add(function.body, std::move(sum.mapped()));
    }
  }
  // A name such as "operator()" would apply to functions that the counts are not of.
  for (const auto& [declaration, sum] : sums) ++uses[std::get<0>(declaration)];
  for (auto& [declaration, sum] : sums) {
    const std::string_view name = std::get<0>(declaration);
    if (uses[name] == 1) profile.functions.push_back({name, std::move(sum)});
  }
  profile.sort();
}

// GCC 16 tells static functions of one name apart if each has its file and a suffix of its own. A
// wrong file would cost a function its profile, so the others name none.
void name_statics_by_file(Profile& profile) {
  const auto file_of = [](const Function& f) {
    return std::get<2>(declaration_of(f.name, f.body));
  };
  for_each_run(
      std::span(profile.functions), [](const Function& f) { return f.name; },
      [&](std::span<Function> namesakes) {
        if (namesakes.size() == 1) namesakes[0].body.file = {};
        std::map<std::string_view, std::string_view> names;
        for (Function& function : namesakes) {
          if (function.body.file.empty()) continue;
          std::string_view& name = names[file_of(function)];
          if (name.empty())
            name = profile.keep(fmt::format("{}.lto_priv.{}", function.name, names.size() - 1));
          function.name = name;
        }
      });
  profile.sort();
}

void scale_up(Profile& profile) {
  const double factor = kLeastPeak / std::max<uint64_t>(summarize(profile).largest, 1);
  if (factor < 2) return;
  for (Function& function : profile.functions) scale(function.body, std::floor(factor));
}

// GCC 16 takes a count of 0 for unknown, and guesses at the block.
void raise_zeros(Profile& profile) {
  for_all_instances(profile, [](std::string_view, Instance& body) {
    for (auto& [position, tally] : body.positions) tally.count = std::max<uint64_t>(tally.count, 1);
  });
}

}  // namespace

uint32_t version_for(Compiler compiler) {
  return compiler.release <= 11 ? 1 : compiler.release <= 15 ? 2 : 3;
}

Compiler reader_for(Compiler maker, uint32_t version) {
  if (maker.family == Family::Gcc && version_for(maker) == version) return maker;
  return {Family::Gcc, version == 1 ? 11U : version == 2 ? 12U : 16U};
}

void shape(Conversion& conversion, Compiler reader) {
  Profile& profile = conversion.profile;
  const bool is_recent = reader.release >= 16;
  rejoin_parts(profile);
  merge_copies(profile);
  if (is_recent) name_statics_by_file(profile);
  keep_hottest_of_each_name(profile,
                            is_recent ? "rename one, or its file" : "rename one, or use GCC 16",
                            conversion.warnings);
  count_inlined_calls(profile);
  if (!is_recent) outline_inlined_calls(profile);
  copy_to_aliases(profile);
  scale_up(profile);
  if (is_recent) raise_zeros(profile);
}

void add_uncounted(Conversion& conversion, Compiler reader, std::vector<std::string_view> names) {
  // Older releases make their own guesses about a function that has no profile.
  if (reader.release < 16) return;
  Profile& profile = conversion.profile;
  std::set<std::string_view> counted;
  for (const Function& function : profile.functions) counted.insert(original_name(function.name));
  std::erase_if(names, [&](std::string_view name) { return counted.contains(name); });
  if (names.empty()) return;
  // The format cannot say "unknown", and GCC optimises for size whatever is not hot.
  const Summary summary = summarize(profile);
  const uint64_t hot =
      std::ranges::find(summary.cutoffs, kHotCutoff, &Summary::Cutoff::per_million)->least_count;
  for (const std::string_view name : names) profile.functions.push_back({name, {.head = hot}});
  profile.sort();
  conversion.warnings.push_back(
      fmt::format("the exact counts do not cover {}, such as {}, and GCC 16 has no count for "
                  "unknown, so each is marked as hot; "
                  "for true counts, instrument without --only and --skip, or use 'temper record'",
                  support::counted(names.size(), "function"), support::demangle(names.front())));
}

}  // namespace temper::source::gcc
