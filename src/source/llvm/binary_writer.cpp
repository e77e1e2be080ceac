#include <algorithm>

#include "source/llvm/format.h"
#include "source/name_table.h"
#include "source/summary.h"
#include "support/writer.h"

namespace temper::source::llvm {
namespace {

using support::Writer;

struct Section {
  SectionType type;
  uint64_t flags = 0;
  Writer data;
};

Section summary_section(const Profile& profile) {
  const Summary summary = summarize(profile);
  Section section{SectionType::Summary, profile.is_flow_sensitive ? kFlowSensitive : 0};
  for (const uint64_t value : {summary.sum, summary.largest, summary.largest_head, summary.counts,
                               profile.functions.size(), summary.cutoffs.size()}) {
    section.data.uleb(value);
  }
  for (const Summary::Cutoff& cutoff : summary.cutoffs) {
    section.data.uleb(cutoff.per_million);
    section.data.uleb(cutoff.least_count);
    section.data.uleb(cutoff.counts_needed);
  }
  return section;
}

Section names_section(const NameTable& names) {
  Section section{SectionType::Names};
  section.data.uleb(names.names().size());
  for (const std::string_view name : names.names()) {
    section.data.c_string(name);
    // Without the flag, Clang cuts this suffix from its own names before it looks them up.
    if (name.find(".__uniq.") != std::string_view::npos) section.flags = kHasUniqueSuffixes;
  }
  return section;
}

Section symbols_section(const Profile& profile) {
  Section section{SectionType::Symbols};
  for (const std::string_view symbol : profile.symbols) section.data.c_string(symbol);
  return section;
}

void write_position(Writer& out, Position position) {
  out.uleb(position.line);
  out.uleb(position.discriminator);
}

void write_body(Writer& out, const NameTable& names, std::string_view name, const Instance& body) {
  out.uleb(names[name]);
  out.uleb(body.total);
  out.uleb(body.positions.size());
  for (const auto& [position, tally] : body.positions) {
    write_position(out, position);
    out.uleb(tally.count);
    out.uleb(tally.targets.size());
    for (const auto& [target, count] : tally.targets) {
      out.uleb(names[target]);
      out.uleb(count);
    }
  }
  out.uleb(body.inlined.size());
  for (const auto& [site, callee] : body.inlined) {
    write_position(out, site.position);
    write_body(out, names, site.callee, callee);
  }
}

void write_checksums(Writer& out, const NameTable& names, std::string_view name,
                     const Instance& body) {
  out.uleb(names[name]);
  out.uleb(body.checksum);
  out.uleb(body.inlined.size());
  for (const auto& [site, callee] : body.inlined) {
    write_position(out, site.position);
    write_checksums(out, names, site.callee, callee);
  }
}

Section metadata_section(const Profile& profile, const NameTable& names) {
  if (!profile.uses_probes) return {SectionType::Metadata};
  Section section{SectionType::Metadata, kProbeBased};
  for (const Function& function : profile.functions) {
    write_checksums(section.data, names, function.name, function.body);
  }
  return section;
}

std::string join(const std::vector<Section>& sections) {
  Writer head;
  head.uleb(kMagic | kExtensibleForm);
  head.uleb(kVersion);
  head.u64(sections.size());
  uint64_t offset = head.size() + sections.size() * 32;
  for (const Section& section : sections) {
    head.write(section.type);
    head.u64(section.flags);
    head.u64(offset);
    head.u64(section.data.size());
    offset += section.data.size();
  }
  std::string file(support::as_text(head.view()));
  file.reserve(offset);
  for (const Section& section : sections) file += support::as_text(section.data.view());
  return file;
}

}  // namespace

std::string write_binary(const Profile& profile) {
  const NameTable names(profile, 0);
  Section offsets{SectionType::Offsets};
  Section functions{SectionType::Functions};
  offsets.data.uleb(profile.functions.size());
  for (const Function& function : profile.functions) {
    offsets.data.uleb(names[function.name]);
    offsets.data.uleb(functions.data.size());
    functions.data.uleb(function.body.head);
    write_body(functions.data, names, function.name, function.body);
  }

  std::vector<Section> sections;
  sections.push_back(summary_section(profile));
  sections.push_back(names_section(names));
  // If the offsets come after the functions, Clang loads nothing and does not say so.
  sections.push_back(std::move(offsets));
  sections.push_back(std::move(functions));
  sections.push_back(symbols_section(profile));
  sections.push_back(metadata_section(profile, names));
  return join(sections);
}

}  // namespace temper::source::llvm
