#include "rewrite/runtime_image.h"

asm(".pushsection .rodata\n"
    "temper_runtime_begin: .incbin \"" TEMPER_RUNTIME_IMAGE
    "\"\n"
    "temper_runtime_end: .popsection");

extern "C" [[gnu::visibility("hidden")]] const uint8_t temper_runtime_begin[];
extern "C" [[gnu::visibility("hidden")]] const uint8_t temper_runtime_end[];

namespace temper::rewrite {

support::Bytes runtime_image() { return {temper_runtime_begin, temper_runtime_end}; }

}  // namespace temper::rewrite
