#include "support/reader.h"
#include "source/gcc/format.h"
#include "support/error.h"

namespace temper::source::gcc {
namespace {

// What create_gcov writes unless told otherwise; the layout is version 1's.
constexpr uint32_t kLegacyVersion = 0x3430372a;

class FileReader {
 public:
  FileReader(support::Bytes data, std::string_view path)
      : in_(data, path), path_(path), version_(read_version(data, path)) {}

  Profile read() {
    in_.seek(12);
    if (version_ >= 3) skip_summary();
    read_names();
    begin_section(kFunctionsTag);
    Profile profile;
    profile.functions.resize(in_.checked_count(in_.u32(), 20));
    for (Function& function : profile.functions) {
      const uint64_t head = in_.u64();
      if (version_ >= 3) function.first_run = in_.u64();
      const Name& name = name_at(in_.u32());
      function.name = name.text;
      function.body = read_instance(name, 0);
      function.body.head = head;
    }
    begin_section(kModulesTag);
    profile.sort();
    return profile;
  }

 private:
  struct Name {
    std::string_view text;
    std::string_view file;
  };

  void expect(uint32_t tag) {
    if (in_.u32() == tag) return;
    support::fail(
        "{}: a GCC data file, but no whole AutoFDO profile; name one made by "
        "`temper export` or create_gcov, and not a .gcda file",
        path_);
  }

  void begin_section(uint32_t tag) {
    expect(tag);
    in_.skip(4);  // a length that writers do not agree on
  }

  void skip_summary() {
    expect(kSummaryTag);
    in_.skip(5 * 8);
    in_.skip(in_.checked_count(in_.u64(), 20) * 20);
  }

  std::string_view string() {
    const uint64_t size = in_.u32();
    const std::string_view text = support::as_text(in_.bytes(version_ == 1 ? size * 4 : size));
    return text.substr(0, text.find('\0'));
  }

  void read_names() {
    begin_section(kNamesTag);
    std::vector<std::string_view> files(version_ >= 3 ? in_.checked_count(in_.u32(), 4) : 0);
    for (std::string_view& file : files) file = string();
    names_.resize(in_.checked_count(in_.u32(), 4));
    for (Name& name : names_) {
      name.text = string();
      const uint32_t file = version_ >= 3 ? in_.u32() : kUnknownFile;
      if (file < files.size()) name.file = files[file];
    }
  }

  const Name& name_at(uint64_t number) const {
    if (number >= names_.size()) in_.fail_damaged("a name is not in the table of names");
    return names_[number];
  }

  Position read_position() {
    const uint32_t packed = in_.u32();
    return {packed >> 16, packed & 0xffff};
  }

  Instance read_instance(const Name& name, size_t depth) {
    if (depth > kDeepestInlining) in_.fail_damaged("inlined calls nest too deeply");
    Instance instance{.file = name.file};
    const uint32_t positions = in_.u32();
    const uint32_t calls = in_.u32();
    for (uint32_t i = 0; i < positions; ++i) {
      Tally& tally = instance.positions[read_position()];
      const uint32_t targets = in_.u32();
      tally.count = in_.u64();
      instance.total = saturating_add(instance.total, tally.count);
      for (uint32_t j = 0; j < targets; ++j) {
        in_.skip(4);  // the kind of histogram
        const std::string_view target = name_at(in_.u64()).text;
        tally.targets[target] = in_.u64();
      }
    }
    for (uint32_t i = 0; i < calls; ++i) {
      const Position position = read_position();
      const Name& callee_name = name_at(in_.u32());
      Instance callee = read_instance(callee_name, depth + 1);
      instance.total = saturating_add(instance.total, callee.total);
      add(instance.inlined[{position, callee_name.text}], std::move(callee));
    }
    return instance;
  }

  support::Reader in_;
  std::string_view path_;
  uint32_t version_;
  std::vector<Name> names_;
};

}  // namespace

bool is_profile(support::Bytes data) {
  return data.size() >= 4 && support::load<uint32_t>(data.data()) == kMagic;
}

uint32_t read_version(support::Bytes data, std::string_view path) {
  const uint32_t version = support::Reader(data, path).seek(4).u32();
  if (version == kLegacyVersion) return 1;
  if (version < 1 || version > 3) {
    support::fail(
        "{}: a GCC data file of version {:#x}; name an AutoFDO profile of version 1, 2 "
        "or 3, and not a .gcda file",
        path, version);
  }
  return version;
}

Profile read(support::Bytes data, std::string_view path) { return FileReader(data, path).read(); }

}  // namespace temper::source::gcc
