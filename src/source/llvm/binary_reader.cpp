#include <absl/container/flat_hash_map.h>
#include <zlib.h>

#include "source/llvm/format.h"
#include "support/error.h"
#include "support/reader.h"

namespace temper::source::llvm {
namespace {

using support::Bytes;
using support::Reader;

constexpr uint64_t kMostCompression = 1032;  // deflate's limit

class FileReader {
 public:
  FileReader(Bytes data, std::string_view path) : data_(data), path_(path) {}

  Profile read() {
    Reader in(data_, path_);
    const uint8_t form = in.uleb() & 0xff;
    if (in.uleb() != kVersion || (form != kExtensibleForm && form != kPlainForm)) {
      refuse("is of a version that temper does not know");
    }
    if (form == kPlainForm) {
      skip_summary(in);
      read_names(in);
      read_functions(in);
    } else {
      for (uint64_t left = in.u64(); left != 0; --left) read_section(in);
    }
    profile_.sort();
    return std::move(profile_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    support::fail("{}: this LLVM profile {}; export it again from its recording", path_, cause);
  }

  void read_section(Reader& table) {
    const auto type = table.read<SectionType>();
    const uint64_t flags = table.u64();
    const uint64_t offset = table.u64();
    Reader in = Reader(data_, path_).seek(offset).take(table.u64());
    if ((flags & kCompressed) != 0 && !in.at_end()) in = expand(in);

    if (type == SectionType::Summary) {
      if ((flags & kContextSensitive) != 0) refuse_context_sensitive(path_);
      if ((flags & kHasVirtualTables) != 0) refuse("counts virtual tables, which temper does not");
      profile_.is_flow_sensitive = (flags & kFlowSensitive) != 0;
    } else if (type == SectionType::Names) {
      if ((flags & kHashedNames) != 0) refuse("has only MD5 hashes of its names");
      read_names(in);
    } else if (type == SectionType::Functions) {
      read_functions(in);
    } else if (type == SectionType::Symbols) {
      while (!in.at_end()) profile_.symbols.push_back(in.c_string());
    } else if (type == SectionType::Metadata && (flags & kProbeBased) != 0) {
      profile_.uses_probes = true;
      read_metadata(in, flags);
    }
  }

  Reader expand(Reader in) {
    uLongf size = in.uleb();
    const Bytes packed = in.bytes(in.uleb());
    if (size / kMostCompression > packed.size()) in.fail_damaged("a section's size is impossible");
    std::string plain(size, 0);
    if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size, packed.data(), packed.size()) !=
        Z_OK) {
      in.fail_damaged("a section cannot be decompressed");
    }
    return {support::as_bytes(profile_.keep(std::move(plain))), path_};
  }

  static void skip_summary(Reader& in) {
    for (int field = 0; field < 5; ++field) in.uleb();
    for (uint64_t left = in.checked_count(in.uleb(), 3) * 3; left != 0; --left) in.uleb();
  }

  void read_names(Reader& in) {
    names_.resize(in.checked_count(in.uleb(), 1));
    for (std::string_view& name : names_) name = in.c_string();
  }

  std::string_view read_name(Reader& in) const {
    const uint64_t number = in.uleb();
    if (number >= names_.size()) in.fail_damaged("a name is not in the table of names");
    return names_[number];
  }

  static Position read_position(Reader& in) {
    return {static_cast<uint32_t>(in.uleb()), static_cast<uint32_t>(in.uleb())};
  }

  void read_functions(Reader& in) {
    while (!in.at_end()) {
      const uint64_t head = in.uleb();
      Function& function = profile_.functions.emplace_back(Function{read_name(in)});
      function.body = read_body(in, 0);
      function.body.head = head;
    }
  }

  Instance read_body(Reader& in, size_t depth) const {
    if (depth > kDeepestInlining) in.fail_damaged("inlined calls nest too deeply");
    Instance body{.total = in.uleb()};
    for (uint64_t positions = in.uleb(); positions != 0; --positions) {
      Tally& tally = body.positions[read_position(in)];
      tally.count = in.uleb();
      for (uint64_t targets = in.uleb(); targets != 0; --targets) {
        const std::string_view target = read_name(in);
        tally.targets[target] = in.uleb();
      }
    }
    for (uint64_t calls = in.uleb(); calls != 0; --calls) {
      const CallSite site{read_position(in), read_name(in)};
      add(body.inlined[site], read_body(in, depth + 1));
    }
    return body;
  }

  void read_metadata(Reader& in, uint64_t flags) {
    absl::flat_hash_map<std::string_view, Instance*> bodies;
    for (Function& function : profile_.functions) bodies[function.name] = &function.body;
    while (!in.at_end()) read_checksums(in, bodies[read_name(in)], flags, 0);
  }

  // `body` is null for a function that has a checksum and no counts.
  void read_checksums(Reader& in, Instance* body, uint64_t flags, size_t depth) const {
    if (depth > kDeepestInlining) in.fail_damaged("inlined calls nest too deeply");
    const uint64_t checksum = in.uleb();
    if (body != nullptr) body->checksum = checksum;
    if ((flags & kHasAttributes) != 0) in.uleb();
    for (uint64_t calls = in.uleb(); calls != 0; --calls) {
      const CallSite site{read_position(in), read_name(in)};
      const bool is_known = body != nullptr && body->inlined.contains(site);
      read_checksums(in, is_known ? &body->inlined[site] : nullptr, flags, depth + 1);
    }
  }

  Bytes data_;
  std::string_view path_;
  std::vector<std::string_view> names_;
  Profile profile_;
};

}  // namespace

bool is_binary_profile(Bytes data) {
  // The magic number in LEB128, from the second byte on; that byte's low bit is the form's.
  return data.size() >= 9 && (data[1] & 0xfe) == 0xe4 &&
         support::as_text(data.subspan(2, 7)) == "\xd0\xb1\xf4\xc9\x94\xa8\x53";
}

Profile read_binary(Bytes data, std::string_view path) { return FileReader(data, path).read(); }

void refuse_context_sensitive(std::string_view path) {
  support::fail(
      "{}: a context-sensitive LLVM profile; flatten it with `llvm-profdata merge "
      "--sample --convert-sample-profile-layout=nest`",
      path);
}

}  // namespace temper::source::llvm
