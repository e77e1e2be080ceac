#include <algorithm>

#include "cli/export/format.h"
#include "passes/function_order.h"
#include "source/order_file.h"
#include "support/parallel.h"

namespace temper::cli {
namespace {

using source::Linker;

struct LinkerChoice {
  std::string name;
  Linker linker;
  std::string_view option;
};

const LinkerChoice kLinkers[] = {
    {"lld", Linker::Lld, "-fuse-ld=lld -Wl,--symbol-ordering-file="},
    {"gold", Linker::Gold, "-fuse-ld=gold -Wl,--section-ordering-file="},
    {"bfd", Linker::Bfd, "-fuse-ld=bfd -Wl,-T,"},
};

class OrderFormat : public ExportFormat {
 public:
  void declare(Arguments& arguments) override {
    Argument& linker = arguments.add("--linker", &linker_,
                                     "Which linker reads the order file (default: BIN's own)");
    for (const LinkerChoice& choice : kLinkers) linker.choices.push_back(choice.name);
  }

  std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                     Console& console) override {
    const auto functions = profile::count_functions(program, loaded.counts);
    std::vector<cfg::FunctionId> order;
    const auto footprints = support::parallel_map(functions.size(), [&](size_t index) {
      const profile::CountedFunction& function = functions[index];
      if (function.graph.blocks.empty()) return passes::Footprint{};
      return passes::footprint_of(passes::make_editable(program, function));
    });
    for (const uint32_t index : passes::order_functions(footprints)) {
      order.push_back(functions[index].graph.function);
    }
    const LinkerChoice& choice = choose(program.binary());
    std::vector<std::string> warnings;
    std::string text = source::write_order_file(program, order, choice.linker, warnings);
    for (const std::string& warning : warnings) console.warn(warning);
    console.note(fmt::format("build with -ffunction-sections {}FILE", choice.option));
    return text;
  }

 private:
  const LinkerChoice& choose(const elf::Binary& binary) const {
    if (!linker_.empty()) return *std::ranges::find(kLinkers, linker_, &LinkerChoice::name);
    return *std::ranges::find(kLinkers, source::identify_linker(binary), &LinkerChoice::linker);
  }

  std::string linker_;
};

const RegisterExportFormat<OrderFormat> kOrder("order");

}  // namespace
}  // namespace temper::cli
