#include "cfg/graph.h"

namespace temper::cfg {

std::string_view describe(Doubt doubt) {
  switch (doubt) {
    case Doubt::None:
      return "understood";
    case Doubt::Undecodable:
      return "holds bytes that are not instructions";
    case Doubt::JumpIntoInstruction:
      return "jumps into the middle of an instruction";
    case Doubt::CallsOwnInterior:
      return "calls into its own body";
    case Doubt::BadExceptionTable:
      return "has an exception table of an unknown form";
  }
  return {};
}

}  // namespace temper::cfg
