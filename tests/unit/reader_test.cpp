#include "support/reader.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "support/error.h"
#include "support/writer.h"

namespace temper::support {
namespace {

TEST(Reader, ReadsBackVariableLengthNumbers) {
  EXPECT_TRUE(rc::check([](uint64_t positive, int64_t any) {
    Writer out;
    out.uleb(positive);
    out.sleb(any);
    Reader in(out.view(), "test");
    RC_ASSERT(in.uleb() == positive);
    RC_ASSERT(in.sleb() == any);
    RC_ASSERT(in.at_end());
  }));
}

TEST(Reader, RefusesToReadPastTheEnd) {
  Reader in(as_bytes("abc"), "test");
  EXPECT_THROW(in.u32(), Error);
  EXPECT_THROW(in.c_string(), Error);
  EXPECT_THROW(in.seek(4), Error);
  EXPECT_THROW(in.checked_count(2, 2), Error);
}

}  // namespace
}  // namespace temper::support
