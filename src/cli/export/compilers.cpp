// The formats gcc, llvm and llvm-text.

#include "cli/export/format.h"
#include "source/convert/symbols.h"
#include "source/files.h"
#include "source/gcc/shape.h"
#include "source/llvm/shape.h"

namespace temper::cli {
namespace {

using source::Compiler;
using source::Conversion;
using source::Family;
using source::Format;

std::string finish(const Conversion& conversion, Format format, Console& console) {
  for (const std::string& warning : conversion.warnings) console.warn(warning);
  return source::write_profile(conversion.profile, format);
}

class GccFormat : public ExportFormat {
 public:
  void declare(Arguments& arguments) override {
    arguments
        .add("--gcov-version", &version_,
             "1 for GCC 11 and older, 2 for 12 to 15, 3 for 16 (default: as BIN's compiler needs)")
        .one_of({"1", "2", "3"});
  }

  void prepare(const cfg::Program& program, profile::ReadOptions& /*wanted*/) override {
    debug_ = dwarf::DebugInfo::require(program.binary(), program.debug_file());
  }

  std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                     Console& console) override {
    const auto functions = profile::count_functions(program, loaded.counts);
    const Compiler maker = source::main_compiler(*debug_, functions);
    if (version_.empty() && maker.family == Family::Other) {
      support::fail(
          "{}: none of the code that ran has debug information from GCC; compile it with -g and "
          "record again, or for another compiler's code give --gcov-version",
          program.binary().path());
    }
    if (version_.empty() && maker.family != Family::Gcc) {
      support::fail(
          "{}: GCC did not compile the code that ran, so the version to write is unknown; "
          "give --gcov-version, or use --format llvm",
          program.binary().path());
    }
    const uint32_t version = version_.empty() ? source::gcc::version_for(maker) : version_[0] - '0';
    const Compiler reader = source::gcc::reader_for(maker, version);
    Conversion conversion = source::convert_to_lines(program, *debug_, functions, {reader});
    source::gcc::shape(conversion, reader);
    source::gcc::add_uncounted(conversion, reader,
                               source::partial_symbols(program, loaded.counts, &*debug_));
    return finish(conversion, source::gcc_format(version), console);
  }

 private:
  std::string version_;
  std::optional<dwarf::DebugInfo> debug_;
};

template <Format kFormat>
class LlvmFormat : public ExportFormat {
 public:
  void prepare(const cfg::Program& program, profile::ReadOptions& /*wanted*/) override {
    const elf::Binary& binary = program.binary();
    const std::optional<elf::Binary>& debug_file = program.debug_file();
    for (const elf::Binary& file : {debug_file.value_or(binary), binary}) {
      if (source::has_probes(file)) probe_holder_ = file;
      is_flow_sensitive_ |= source::has_flow_sensitive_discriminators(file);
    }
    if (!probe_holder_) debug_ = dwarf::DebugInfo::require(binary, debug_file);
  }

  std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                     Console& console) override {
    const auto functions = profile::count_functions(program, loaded.counts);
    const source::LineOptions options{{Family::Llvm}, is_flow_sensitive_};
    Conversion conversion = probe_holder_
                                ? source::convert_to_probes(program, *probe_holder_, functions)
                                : source::convert_to_lines(program, *debug_, functions, options);
    conversion.profile.is_flow_sensitive = is_flow_sensitive_;
    source::llvm::shape(conversion);
    source::llvm::unlist(conversion.profile, source::partial_symbols(program, loaded.counts));
    if (is_flow_sensitive_ && kFormat == Format::LlvmText) {
      console.warn(
          "text cannot say that its discriminators are flow-sensitive; compile with "
          "-mllvm -profile-isfs, or use --format llvm");
    }
    return finish(conversion, kFormat, console);
  }

 private:
  std::optional<elf::Binary> probe_holder_;
  std::optional<dwarf::DebugInfo> debug_;
  bool is_flow_sensitive_ = false;
};

const RegisterExportFormat<GccFormat> kGcc("gcc");
const RegisterExportFormat<LlvmFormat<Format::LlvmBinary>> kLlvm("llvm");
const RegisterExportFormat<LlvmFormat<Format::LlvmText>> kLlvmText("llvm-text");

}  // namespace
}  // namespace temper::cli
