#pragma once

#include "support/bytes.h"

namespace temper::rewrite {

// The code in runtime/, built flat. It starts with a runtime::Config.
support::Bytes runtime_image();

}  // namespace temper::rewrite
