#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/generate/pages.h"

namespace temper::cli {
namespace {

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
temper \- make Linux programs faster from how they really run
.SH SYNOPSIS
\fBtemper\fP \fICOMMAND\fP [\fIARGUMENT\fP...]
.br
\fBtemper\fP \fB\-\-help\fP | \fB\-\-version\fP
.SH DESCRIPTION
temper records branch profiles, with or without a hardware branch recorder.
From them it rewrites ELF binaries into a faster layout, feeds GCC and Clang,
and shows where code is hot.
.PP
.EX
temper optimize ./app \-o app.fast \-\- ./app typical\-input
.EE
.PP
A \fIPROFILE\fP is a perf.data, a .temper file, a folder of exact counts, or BOLT's text.
Results go to standard output, and progress and diagnostics to standard error.
.SH COMMANDS
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
0 for success, 1 for a failure and 2 for wrong usage.
\fBrecord\fP passes on the status of its command.
.SH ENVIRONMENT
.TP
.B NO_COLOR
If not empty, turns colours off.
.TP
.B TEMPER_COUNTS
The folder in which a program made by \fBinstrument\fP leaves its counts.
.SH FILES
These are under the prefix that temper was installed in.
.TP
.I share/doc/temper
The full manual.
.TP
.I libexec/temper
Stand-ins for create_gcov, llvm\-profgen, perf2bolt and others, to put on the PATH.
.SH SEE ALSO
.BR perf (1)
)";

// The leading \& keeps a line that starts with a dot from being a request.
std::string roff(std::string_view text) {
  return "\\&" + absl::StrReplaceAll(std::string(text), {{"\\", "\\e"},
                                                         {"-", "\\-"},
                                                         {"'", "\\(aq"},
                                                         {"`", "\\(ga"},
                                                         {"\"", "\\(dq"},
                                                         {"\n", " "}});
}

std::string in_font(char font, std::string_view text) {
  return fmt::format("\\f{}{}\\fP", font, roff(text));
}

// What follows an option's name, or the whole of a positional argument.
std::string value_of(const ArgumentUsage& argument) {
  using Kind = ArgumentUsage::Kind;
  const std::string value = argument.choices.empty()
                                ? in_font('I', argument.value_name)
                                : in_font('B', absl::StrJoin(argument.choices, "|"));
  if (argument.kind == Kind::Positional) return value + (argument.repeats ? "..." : "");
  if (argument.kind == Kind::OptionalValue) return "[=" + value + "]";
  return argument.kind == Kind::Value ? " " + value : "";
}

std::string synopsis(const CommandUsage& command) {
  std::string line = in_font('B', fmt::format("temper {}", command.name));
  for (const ArgumentUsage& argument : command.positionals) {
    line += argument.is_required ? " " + value_of(argument) : " [" + value_of(argument) + "]";
  }
  for (const ArgumentUsage& option : command.options) {
    if (option.is_required) line += " " + in_font('B', option.spellings.front()) + value_of(option);
  }
  line += " [\\fIOPTION\\fP...]";
  return command.runs_command ? line + " [\\-\\- \\fICMD\\fP...]" : line;
}

}  // namespace

std::string manual_page(std::span<const CommandUsage> commands) {
  std::string page = ".TH TEMPER 1 \"\" \"temper " TEMPER_VERSION "\"\n";
  page += kOpening;
  for (const CommandUsage& command : commands) {
    page += fmt::format(".SS {}\n{}\n.PP\n{}.\n", roff(command.name), synopsis(command),
                        roff(command.summary));
    for (const ArgumentUsage& argument : command.positionals) {
      page += fmt::format(".TP\n{}\n{}\n", value_of(argument), roff(argument.help));
    }
    for (const ArgumentUsage& option : command.options) {
      page += fmt::format(".TP\n{}{}\n{}\n", in_font('B', absl::StrJoin(option.spellings, ", ")),
                          value_of(option), roff(option.help));
    }
  }
  return page += kClosing;
}

}  // namespace temper::cli
