// src/cli/CMakeLists.txt makes a link for each name here.

#include "cli/stand_ins/table.h"

#include <algorithm>

#include "cli/stand_ins/commands.h"

namespace temper::cli {
namespace {

using enum Flag::Kind;

CommandEntry command(std::string_view name) {
  return *std::ranges::find(command_table(), name, &CommandEntry::name);
}

std::vector<StandIn> make_table() {
  const Flag binary{{"binary"}, Value, kPositional, "a.out"};
  const Flag profile{{"profile"}, Value, "--profile", "perf.data"};
  const Flag profiler{{"profiler"}, Value, "", "", {{"perf"}}};
  const Flag autofdo_switches{{"use_lbr", "ignore_build_id", "logtostderr", "alsologtostderr"},
                              Switch};
  const Flag gcov_version{{"gcov_version"}, Value};
  const std::vector<Flag::Choice> gcov_versions{{"1", "1"},   {"2", "2"},   {"3", "3"},
                                                {"0x1", "1"}, {"0x2", "2"}, {"0x3", "3"}};
  const std::vector<Flag::Choice> llvm_formats{
      {"text", "llvm-text"}, {"binary", "llvm"}, {"extbinary", "llvm"}};

  const Flag positional{{}, Required, kPositional};
  const Flag perf_data{{"p", "perfdata"}, Required, "--profile"};
  const Flag pid{{"pid"}, Value, "--pid"};
  const Flag bolt_switches{{"nl", "ba", "basic-events", "pa", "ignore-build-id"}, Switch};

  return {
      {"create_gcov",
       command("export"),
       {"--format=gcc"},
       {binary,
        profile,
        profiler,
        autofdo_switches,
        {{"gcov"}, Value, "--output", "fbdata.afdo"},
        {{"gcov_version"}, Value, "--gcov-version", "", gcov_versions}}},
      {"create_llvm_prof",
       command("export"),
       {},
       {binary,
        profile,
        profiler,
        autofdo_switches,
        {{"out", "gcov"}, Required, "--output"},
        {{"format"}, Value, "--format", "text", llvm_formats},
        {{"prof_sym_list"}, Switch},
        {{"profiled_binary_name"}, Value}}},
      {"llvm-profgen",
       command("export"),
       {},
       {{{"binary"}, Required, kPositional},
        {{"perfdata", "pd"}, Required, "--profile"},
        {{"output", "o"}, Required, "--output"},
        {{"format"}, Value, "--format", "extbinary", llvm_formats},
        {{"debug-binary"}, Value, "--debug-file"},
        pid,
        {{"ignore-stack-samples", "populate-profile-symbol-list", "show-density",
          "show-detailed-warning"},
         Switch}},
       {"perfscript", "give the recording itself with --perfdata"}},
      {"profile_merger",
       source_merge_command(),
       {},
       {positional,
        autofdo_switches,
        gcov_version,
        {{"output_file"}, Value, "--output", "fbdata.afdo"},
        {{"format"}, Value, "--format", "", llvm_formats},
        {{"is_llvm"}, Switch}}},
      {"dump_gcov", source_dump_command(), {}, {positional, gcov_version}},
      {"perf2bolt",
       command("export"),
       {"--format=bolt"},
       {positional,
        perf_data,
        pid,
        bolt_switches,
        {{"o"}, Required, "--output"},
        {{"profile-format"}, Value, "", "", {{"fdata"}}}}},
      {"merge-fdata",
       fdata_merge_command(),
       {},
       {positional, {{"o"}, Value, "--output", "-"}, {{"q"}, Switch}}},
      {"llvm-bolt-heatmap",
       command("heatmap"),
       {},
       {positional,
        perf_data,
        pid,
        bolt_switches,
        {{"o", "heatmap"}, Value, "--output"},
        {{"block-size"}, Value, "--block-size"},
        {{"line-size"}, Value, "--line-size"},
        {{"min-address"}, Value, "--min-address"},
        {{"max-address"}, Value, "--max-address"},
        {{"heatmap-cdf-pct"}, Value, "--cutoff"},
        {{"print-mappings"}, Switch, "--print-mappings"}}},
  };
}

}  // namespace

const std::vector<StandIn>& stand_ins() {
  static const std::vector<StandIn> table = make_table();
  return table;
}

}  // namespace temper::cli
