#include <deque>

#include "cli/profile_input.h"
#include "report/heat/bucket_sizes.h"
#include "report/heat/pictures.h"
#include "report/heat/tables.h"
#include "support/output_file.h"
#include "support/text.h"

namespace temper::cli {
namespace {

constexpr uint64_t kMostColumns = 65536;

struct Output {
  std::string suffix;  // to OUT
  std::string text;
};

class Heatmap : public Command {
 public:
  void declare(Arguments& arguments) override {
    input_.declare(arguments);
    arguments
        .add("-o,--output", &output_,
             "Write OUT, OUT-SIZE, OUT.csv and OUT-section-hotness.csv; a name that ends in .svg "
             "gets one drawing (default: -, print everything)")
        .value("OUT");
    arguments
        .add("--block-size", &sizes_,
             fmt::format("Bucket sizes, finest first (default: {})", report::kDefaultBucketSizes))
        .value("SIZE,...");
    arguments.add("--line-size", &picture_.columns, "Buckets in a row (default: 256)").value("N");
    arguments.add("--min-address", &heat_.min_address, "Leave out lower addresses").value("ADDR");
    arguments.add("--max-address", &heat_.max_address, "Leave out higher addresses").value("ADDR");
    arguments.add("--print-mappings", &picture_.lists_sections, "List the sections in the legend");
    arguments
        .add("--cutoff", &cutoff_,
             "The working set's share of all counts, in millionths (default: 990000)")
        .value("N");
  }

  int run(Console& console) override {
    check_options();
    const std::vector<uint64_t> sizes =
        report::parse_bucket_sizes(sizes_.empty() ? report::kDefaultBucketSizes : sizes_);
    heat_.bucket_size = sizes.front();
    picture_.colored = output_ == "-" ? console.colors_results() : console.colors_allowed();

    const report::Heat heat = measure(console);
    std::vector<report::Heatmap> maps{heat.map};
    for (const uint64_t size : std::span(sizes).subspan(1)) {
      maps.push_back(maps.back().coarsened(size));
    }

    write(output_.ends_with(".svg") ? drawing(heat) : pictures_and_tables(heat, maps));
    console.print(report::working_set_table(maps, cutoff_));
    return 0;
  }

 private:
  void check_options() const {
    if (picture_.columns == 0 || picture_.columns > kMostColumns) {
      throw support::UsageError(fmt::format("--line-size must be from 1 to {}", kMostColumns));
    }
    if (cutoff_ == 0 || cutoff_ > report::kMillion) {
      throw support::UsageError("--cutoff is in millionths; give a number from 1 to 1000000");
    }
    if (heat_.min_address > heat_.max_address) {
      throw support::UsageError("--min-address is above --max-address; swap them");
    }
  }

  report::Heat measure(Console& console) const {
    const elf::Binary binary = elf::Binary::open(input_.binary);
    report::CodeLayout layout = report::code_layout(binary);
    report::Heat heat =
        report::measure_heat(std::move(layout), input_.load_addresses(binary, console), heat_);
    if (heat.invalid_ranges != 0) {
      console.warn(fmt::format("left out {} running backwards or for over 64 KiB",
                               support::counted(heat.invalid_ranges, "range")));
    }
    if (heat.map.buckets.empty()) {
      support::fail(
          "{}: no counts lie within the address limits; widen --min-address and "
          "--max-address, or record for longer",
          binary.path());
    }
    return heat;
  }

  std::vector<Output> drawing(const report::Heat& heat) const {
    const report::Heatmap map =
        sizes_.empty() ? report::fit_to_screen(heat.map, picture_.columns) : heat.map;
    const std::string title = input_.binary.substr(input_.binary.rfind('/') + 1);
    return {{"", report::svg_picture(map, heat.layout, picture_.columns, title)}};
  }

  std::vector<Output> pictures_and_tables(const report::Heat& heat,
                                          const std::vector<report::Heatmap>& maps) const {
    std::vector<Output> outputs;
    for (const report::Heatmap& map : maps) {
      outputs.push_back({outputs.empty() ? "" : fmt::format("-{}", map.bucket_size),
                         report::text_picture(map, heat.layout, picture_)});
    }
    outputs.push_back({".csv", report::distribution_csv(heat.map)});
    outputs.push_back(
        {"-section-hotness.csv", report::section_hotness_csv(report::section_hotness(heat))});
    return outputs;
  }

  // No file appears until all are written.
  void write(const std::vector<Output>& outputs) const {
    std::deque<support::OutputFile> files;
    for (const Output& output : outputs) {
      // A stream or device takes everything, and gets no files beside it.
      if (files.empty() || files.front().is_regular()) {
        input_.refuse_overwriting(output_ + output.suffix);
        files.emplace_back(output_ + output.suffix);
      }
      files.back().write(output.text);
    }
    for (support::OutputFile& file : files) file.commit();
  }

  ProfileInput input_;
  std::string output_ = "-";
  std::string sizes_;
  uint64_t cutoff_ = report::kDefaultWorkingSetCutoff;
  report::HeatOptions heat_;
  report::TextPictureOptions picture_;
};

const RegisterCommand<Heatmap> kHeatmap("heatmap", "Draw which addresses are hot");

}  // namespace
}  // namespace temper::cli
