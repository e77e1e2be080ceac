// Writes pprof's profile.proto, gzipped. Functions and lines are all in the file, so that the
// viewer needs neither the binary nor its debug information.

#include <absl/container/flat_hash_map.h>
#include <zlib.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "report/sources.h"
#include "report/viewers/costs.h"
#include "report/viewers/viewers.h"
#include "support/text.h"

namespace temper::report {
namespace {

using profile::StackCount;
using protozero::pbf_writer;

// Field numbers of the message Profile. Those of the smaller ones are noted where they are written.
constexpr uint32_t kSampleType = 1;
constexpr uint32_t kSample = 2;
constexpr uint32_t kMapping = 3;
constexpr uint32_t kLocation = 4;
constexpr uint32_t kFunction = 5;
constexpr uint32_t kStringTable = 6;

constexpr uint64_t kOnlyMapping = 1;

struct Line {
  uint64_t function = 0;
  uint32_t number = 0;
};

// Strings, functions and locations are written when first used: protobuf lets fields interleave.
class Writer {
 public:
  Writer(const cfg::Program& program, dwarf::SourceMap sources)
      : program_(program), sources_(std::move(sources)) {
    string_id("");
    add_mapping();
  }

  void add_sample_type(const std::string& type, const std::string& unit) {
    add_message(kSampleType, {string_id(type), string_id(unit)});
  }

  void add_sample(std::span<const uint64_t> frames, std::span<const uint64_t> values) {
    std::vector<uint64_t> locations;
    for (const uint64_t frame : frames) {
      // A return address belongs to the line after the call.
      const bool is_return = !locations.empty() && frame != profile::kOutside;
      locations.push_back(location_id(is_return ? frame - 1 : frame));
    }
    pbf_writer sample(profile_, kSample);
    sample.add_packed_uint64(1, locations.begin(), locations.end());
    sample.add_packed_uint64(2, values.begin(), values.end());
  }

  bool is_same_place(uint64_t a, uint64_t b) const {
    return sources_.row_at(a) == sources_.row_at(b) &&
           sources_.scope_at(a) == sources_.scope_at(b) &&
           program_.function_containing(a) == program_.function_containing(b);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  // A message whose fields are all numbers, and are numbered from 1.
  static void add_numbers(pbf_writer& message, std::initializer_list<uint64_t> numbers) {
    for (uint32_t field = 1; const uint64_t number : numbers) message.add_uint64(field++, number);
  }
  void add_message(uint32_t field, std::initializer_list<uint64_t> numbers) {
    pbf_writer message(profile_, field);
    add_numbers(message, numbers);
  }

  void add_mapping() {
    const elf::Binary& binary = program_.binary();
    Elf64_Phdr code{};
    uint64_t end = 0;
    for (const Elf64_Phdr& segment : binary.segments()) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      if (end == 0) code = segment;
      end = segment.p_vaddr + segment.p_memsz;
    }
    const uint64_t has_lines = sources_.rows.empty() ? 0 : 1;
    // id, start, limit, offset, file, build id; has functions, files, lines, inline frames
    add_message(kMapping, {kOnlyMapping, code.p_vaddr, end, code.p_offset, string_id(binary.path()),
                           string_id(binary.build_id()), 1, has_lines, has_lines, has_lines});
  }

  uint64_t string_id(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) profile_.add_string(kStringTable, text);
    return entry->second;
  }

  uint64_t function_id(const std::string& symbol, dwarf::FileId file, uint32_t start_line) {
    const auto [entry, is_new] = functions_.try_emplace({symbol, file}, functions_.size() + 1);
    if (is_new) {
      // id, name, system name, file, start line
      add_message(kFunction, {entry->second, string_id(support::demangle(symbol)),
                              string_id(symbol), string_id(sources_.files[file]), start_line});
    }
    return entry->second;
  }

  // Innermost first. The outermost frame goes by its symbol, as it does in every other report.
  std::vector<Line> lines_at(uint64_t address) {
    std::vector<dwarf::Frame> stack = sources_.stack_at(address);
    if (stack.empty()) stack.emplace_back();
    std::vector<Line> lines;
    for (const auto& [routine, location] : stack) {
      const bool is_outermost = lines.size() + 1 == stack.size();
      const std::string symbol =
          is_outermost ? symbol_at(program_, address) : std::string(routine->symbol());
      const uint32_t start_line = routine != nullptr ? routine->line : 0;
      lines.push_back({function_id(symbol, location.file, start_line), location.line});
    }
    return lines;
  }

  uint64_t location_id(uint64_t address) {
    const auto [entry, is_new] = locations_.try_emplace(address, locations_.size() + 1);
    if (!is_new) return entry->second;
    const std::vector<Line> lines = lines_at(address);
    const bool is_inside = address != profile::kOutside;
    pbf_writer location(profile_, kLocation);
    // id, mapping, address, then each line's function and number
    add_numbers(location, {entry->second, is_inside ? kOnlyMapping : 0, is_inside ? address : 0});
    for (const Line& line : lines) {
      pbf_writer message(location, 4);
      add_numbers(message, {line.function, line.number});
    }
    return entry->second;
  }

  const cfg::Program& program_;
  dwarf::SourceMap sources_;
  std::string bytes_;
  pbf_writer profile_{bytes_};
  absl::flat_hash_map<std::string, uint64_t> strings_;
  absl::flat_hash_map<std::pair<std::string, dwarf::FileId>, uint64_t> functions_;
  absl::flat_hash_map<uint64_t, uint64_t> locations_;
};

// The recorded stacks, and a stack of one frame for the samples that came with none.
std::vector<StackCount> sampled_stacks(const profile::BinaryCounts& counts) {
  absl::flat_hash_map<uint64_t, profile::SampleCount> in_stacks;
  std::vector<StackCount> stacks;
  for (const StackCount& stack : counts.stacks) {
    if (stack.frames.empty()) continue;
    in_stacks[stack.frames.front()].count += stack.count;
    in_stacks[stack.frames.front()].period += stack.period;
    stacks.push_back(stack);
  }
  for (const profile::SampleCount& sample : counts.samples) {
    const profile::SampleCount covered = in_stacks[sample.address];
    if (sample.count <= covered.count) continue;
    stacks.push_back({{sample.address},
                      sample.count - covered.count,
                      sample.period - std::min(sample.period, covered.period)});
  }
  return stacks;
}

std::string write_samples(const cfg::Program& program, const profile::LoadedProfile& loaded,
                          const Sources& sources) {
  const std::vector<StackCount> stacks = sampled_stacks(loaded.counts);
  std::vector<support::AddressRange> code;
  for (const StackCount& stack : stacks) {
    for (const uint64_t frame : stack.frames) {
      if (frame != profile::kOutside && frame != 0) code.push_back({frame - 1, frame + 1});
    }
  }
  Writer writer(program, sources.map(std::move(code)));
  const bool is_time =
      loaded.event.starts_with("cpu-clock") || loaded.event.starts_with("task-clock");
  writer.add_sample_type("samples", "count");
  writer.add_sample_type(loaded.event.empty() ? "events" : loaded.event,
                         is_time ? "nanoseconds" : "count");
  for (const StackCount& stack : stacks) {
    writer.add_sample(stack.frames, std::array{stack.count, stack.period});
  }
  return writer.bytes();
}

std::string write_executions(const cfg::Program& program, const profile::BinaryCounts& counts,
                             const Sources& sources) {
  const std::vector<profile::CountedFunction> functions = profile::count_functions(program, counts);
  Writer writer(program, sources.map(code_of(program, functions)));
  writer.add_sample_type("instructions", "count");
  for (const profile::CountedFunction& function : functions) {
    // Neighbours that ran equally often and have one place in the source make one sample.
    const std::vector<profile::SampleCount> costs = costs_of(program, counts, function);
    for (auto first = costs.begin(); first != costs.end();) {
      const auto end = std::find_if(first + 1, costs.end(), [&](const profile::SampleCount& next) {
        return next.count != first->count || !writer.is_same_place(first->address, next.address);
      });
      writer.add_sample({&first->address, 1},
                        std::array<uint64_t, 1>{first->count * (end - first)});
      first = end;
    }
  }
  return writer.bytes();
}

std::string gzip(const std::string& bytes) {
  constexpr int kWindowWithGzipHeader = 15 + 16;
  z_stream stream{};
  const int status =
      deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWindowWithGzipHeader, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const bool is_whole = status == Z_OK && deflate(&stream, Z_FINISH) == Z_STREAM_END &&
                        stream.total_in == bytes.size();
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (!is_whole) support::fail("the profile is too large to compress; export a shorter recording");
  return packed;
}

}  // namespace

std::string pprof_profile(const cfg::Program& program, const profile::LoadedProfile& loaded,
                          const Sources& sources) {
  const bool has_samples =
      loaded.counts.evidence == profile::Evidence::Samples || !loaded.counts.stacks.empty();
  return gzip(has_samples ? write_samples(program, loaded, sources)
                          : write_executions(program, loaded.counts, sources));
}

}  // namespace temper::report
