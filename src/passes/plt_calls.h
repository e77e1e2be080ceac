#pragma once

#include "passes/function.h"

namespace temper::passes {

// Makes calls that ran go through the PLT stub's slot themselves. The slot is read just as the stub
// would read it, so lazy binding and symbol interposition work as before.
void skip_plt_stubs(Function& function);

}  // namespace temper::passes
