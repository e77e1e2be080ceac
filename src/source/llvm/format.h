#pragma once

// The files of Clang's -fprofile-sample-use: the extensible binary form, and the text form.

#include <string>

#include "source/model.h"
#include "support/bytes.h"

namespace temper::source::llvm {

// "SPROF42", then a byte for the form.
constexpr uint64_t kMagic = 0x5350524f46343200;
constexpr uint8_t kExtensibleForm = 4;
constexpr uint8_t kPlainForm = 0xff;
constexpr uint64_t kVersion = 103;

enum class SectionType : uint64_t {
  Summary = 1,
  Names = 2,
  Symbols = 3,
  Offsets = 4,
  Metadata = 5,
  Functions = 32,
};

// Flags of any section, then of the names, the summary and the metadata.
constexpr uint64_t kCompressed = 1;
constexpr uint64_t kHashedNames = uint64_t{1} << 32;
constexpr uint64_t kHasUniqueSuffixes = uint64_t{1} << 34;
constexpr uint64_t kContextSensitive = uint64_t{1} << 33;
constexpr uint64_t kFlowSensitive = uint64_t{1} << 34;
constexpr uint64_t kHasVirtualTables = uint64_t{1} << 37;
constexpr uint64_t kProbeBased = uint64_t{1} << 32;
constexpr uint64_t kHasAttributes = uint64_t{1} << 33;

// Function names must be distinct. The text form has no symbol list, and cannot say that its
// discriminators are flow-sensitive.
std::string write_binary(const Profile& profile);
std::string write_text(const Profile& profile);

// Both need only the start of a file.
bool is_binary_profile(support::Bytes data);
bool is_text_profile(std::string_view text);

// Names refer to the input.
Profile read_binary(support::Bytes data, std::string_view path);
Profile read_text(std::string_view text, std::string_view path);

[[noreturn]] void refuse_context_sensitive(std::string_view path);

}  // namespace temper::source::llvm
