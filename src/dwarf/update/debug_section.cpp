#include "dwarf/update/debug_section.h"

namespace temper::dwarf {

void SectionContents::append(std::vector<uint8_t> bytes) {
  auto kept = std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
  chunks.emplace_back(*kept);
  storage.push_back(std::move(kept));
}

DebugSection::DebugSection(const elf::Binary& file, std::string_view name)
    : file_(file.reader({})), name_(".debug_" + std::string(name)) {
  const elf::Section* section = file.find_section(name_);
  if (section == nullptr) section = file.find_section(".z" + name_.substr(1));
  if (section == nullptr || file.contents(*section).empty()) return;
  exists_ = true;
  name_ = section->name;
  stored_ = StoredSection::read(file.reader(file.contents(*section)), name_, section->sh_flags);
}

support::Bytes DebugSection::read() {
  if (!stored_.is_compressed()) return stored_.data;
  if (!expanded_) expanded_ = stored_.expand(file_);
  return {expanded_.get(), stored_.full_size};
}

SectionContents DebugSection::store(SectionContents contents) const {
  contents.name = name_;
  if (!stored_.is_compressed()) return contents;
  SectionContents compressed{name_};
  compressed.append(stored_.compress(contents.chunks));
  return compressed;
}

}  // namespace temper::dwarf
