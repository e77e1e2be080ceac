#include "rewrite/identity.h"

#include <absl/strings/escaping.h>
#include <md5.h>

#include "support/text.h"
#include "support/writer.h"

namespace temper::rewrite {

std::vector<uint8_t> derive_build_id(const elf::Binary& original, const Additions& additions) {
  const std::string old = absl::HexStringToBytes(original.build_id());
  if (old.empty()) return {};
  MD5_CTX hash;
  MD5Init(&hash);
  const auto add = [&](support::Bytes bytes) { MD5Update(&hash, bytes.data(), bytes.size()); };
  for (const NewSection& code : additions.code) add(code.bytes);
  for (const Patch& patch : additions.patches) add(patch.bytes);
  std::vector<uint8_t> id;
  while (id.size() < old.size()) {
    add(support::as_bytes(old));
    MD5_CTX finished = hash;
    id.resize(id.size() + MD5_DIGEST_LENGTH);
    MD5Final(&id[id.size() - MD5_DIGEST_LENGTH], &finished);
  }
  id.resize(old.size());
  return id;
}

std::vector<uint64_t> build_id_addresses(const elf::Binary& file) {
  std::vector<uint64_t> addresses;
  for (const elf::Section& section : file.sections()) {
    if (section.sh_type != SHT_NOTE || !section.is_loaded()) continue;
    for (const elf::Note& note : file.notes(section)) {
      if (note.owner != "GNU" || note.type != NT_GNU_BUILD_ID) continue;
      if (note.data.empty() || support::to_hex(note.data) != file.build_id()) continue;
      addresses.push_back(section.sh_addr + (note.data.data() - file.contents(section).data()));
    }
  }
  return addresses;
}

std::vector<uint8_t> origin_note(const elf::Binary& original) {
  constexpr std::string_view kOwner = "temper";
  constexpr uint32_t kType = 1;
  const std::string id = absl::HexStringToBytes(original.build_id());
  support::Writer note;
  write_note(note, {kOwner, kType, support::as_bytes(id)});
  return note.release();
}

void write_note(support::Writer& out, const elf::Note& note) {
  out.write(Elf64_Nhdr{static_cast<uint32_t>(note.owner.size() + 1),
                       static_cast<uint32_t>(note.data.size()), note.type});
  out.c_string(note.owner);
  out.align(4);
  out.bytes(note.data);
  out.align(4);
}

}  // namespace temper::rewrite
