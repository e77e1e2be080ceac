#include "dwarf/compression.h"

#include <elf.h>
#include <libdeflate.h>
#include <zstd.h>

#include "support/writer.h"

namespace temper::dwarf {
namespace {

using support::Bytes;

constexpr uint32_t kCompressedByZstd = 2;  // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks
// Deflate cannot shrink data by more than 1032 to 1; real DWARF gets about 4 to 1 from either
// codec.
constexpr uint64_t kMostCompression = 1032;
constexpr int kFastestLevel = 1;

bool inflate(Bytes from, std::span<uint8_t> to) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> codec(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return libdeflate_zlib_decompress(codec.get(), from.data(), from.size(), to.data(), to.size(),
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

void append_deflated(Bytes from, support::Writer& out) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> codec(
      libdeflate_alloc_compressor(kFastestLevel), libdeflate_free_compressor);
  if (!codec) throw std::bad_alloc();
  const size_t room = libdeflate_zlib_compress_bound(codec.get(), from.size());
  const auto to = std::make_unique_for_overwrite<uint8_t[]>(room);
  out.bytes(
      {to.get(), libdeflate_zlib_compress(codec.get(), from.data(), from.size(), to.get(), room)});
}

void append_zstd(Bytes from, support::Writer& out) {
  const size_t room = ZSTD_compressBound(from.size());
  const auto to = std::make_unique_for_overwrite<uint8_t[]>(room);
  const size_t size = ZSTD_compress(to.get(), room, from.data(), from.size(), kFastestLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  out.bytes({to.get(), size});
}

}  // namespace

StoredSection StoredSection::read(support::Reader in, std::string_view name, uint64_t flags) {
  StoredSection section;
  if ((flags & SHF_COMPRESSED) != 0) {
    const auto header = in.read<Elf64_Chdr>();
    section.codec = header.ch_type;
    section.full_size = header.ch_size;
  } else if (name.starts_with(".z")) {
    section.codec = ELFCOMPRESS_ZLIB;
    section.full_size = __builtin_bswap64(in.seek(4).u64());
    section.has_gnu_header = true;
  }
  section.data = in.bytes(in.remaining());
  if (section.full_size / kMostCompression > section.data.size()) {
    in.fail_damaged("a compressed debug section has an impossible size");
  }
  return section;
}

std::unique_ptr<uint8_t[]> StoredSection::expand(const support::Reader& file) const {
  auto to = std::make_unique_for_overwrite<uint8_t[]>(full_size);
  const bool is_whole =
      codec == kCompressedByZstd
          ? ZSTD_decompress(to.get(), full_size, data.data(), data.size()) == full_size
          : codec == ELFCOMPRESS_ZLIB && inflate(data, {to.get(), full_size});
  if (!is_whole) file.fail_damaged("a debug section cannot be decompressed");
  return to;
}

std::vector<uint8_t> StoredSection::compress(std::span<const Bytes> chunks) const {
  size_t size = 0;
  for (const Bytes chunk : chunks) size += chunk.size();
  support::Writer whole;
  whole.reserve(size);
  for (const Bytes chunk : chunks) whole.bytes(chunk);

  support::Writer out;
  if (has_gnu_header) {
    out.bytes(support::as_bytes("ZLIB"));
    out.u64(__builtin_bswap64(size));
  } else {
    out.write(Elf64_Chdr{.ch_type = codec, .ch_size = size, .ch_addralign = 1});
  }
  codec == kCompressedByZstd ? append_zstd(whole.view(), out) : append_deflated(whole.view(), out);
  return out.release();
}

}  // namespace temper::dwarf
