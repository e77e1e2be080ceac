#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "cfg/program.h"
#include "cli/profile_input.h"

namespace temper::cli {

// One value of `temper export --format`.
class ExportFormat {
 public:
  virtual ~ExportFormat() = default;
  // Adds the format's own options. Formats may share one by declaring the same name and type.
  virtual void declare(Arguments& /*arguments*/) {}
  // Whether it describes machine code as it ran. The others describe the source, so they are made
  // from the original of a binary that temper wrote.
  virtual bool keeps_layout() const { return false; }
  // Runs before the profiles are read: the place to refuse a binary early, and to ask for more.
  virtual void prepare(const cfg::Program& /*program*/, profile::ReadOptions& /*wanted*/) {}
  // The bytes of the output file.
  virtual std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                             Console& console) = 0;
};

using ExportFormatTable = std::map<std::string, std::function<std::unique_ptr<ExportFormat>()>>;
ExportFormatTable& export_formats();

// A format's file defines one of these to enter the table.
template <class Implementation>
struct RegisterExportFormat {
  explicit RegisterExportFormat(const std::string& name) {
    export_formats()[name] = [] { return std::make_unique<Implementation>(); };
  }
};

}  // namespace temper::cli
