#pragma once

#include <string_view>

namespace temper::support {

// Whether a user who says `name` means the function with this demangled name. "ns::f" is
// "ns::f(int)", "void ns::f<int>(int)" and "ns::f[abi:cxx11]()".
bool is_source_name(std::string_view name, std::string_view demangled);

}  // namespace temper::support
