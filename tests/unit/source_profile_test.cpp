#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "source/compiler.h"
#include "source/gcc/format.h"
#include "source/llvm/format.h"
#include "source/names.h"
#include "support/error.h"

namespace temper::source {
namespace {

constexpr std::string_view kNames[] = {"_ZN1a1bEv", "f.__uniq.7", "less<int, long>", "main"};

uint32_t below(uint32_t limit) { return *rc::gen::resize(100, rc::gen::inRange(0U, limit)); }

// Its totals are sums of counts, which is all that GCC's files can hold.
Instance random_instance(int depth) {
  Instance instance;
  for (uint32_t left = below(4); left != 0; --left) {
    Tally& tally = instance.positions[{below(0x10000), below(3)}];
    tally.count = uint64_t{below(1000)} << below(30);
    if (below(3) == 0) tally.targets[kNames[below(4)]] = below(1000);
  }
  for (uint32_t left = depth == 0 ? 0 : below(3); left != 0; --left) {
    instance.inlined[{{below(4), below(2)}, kNames[below(4)]}] = random_instance(depth - 1);
  }
  for (const auto& [position, tally] : instance.positions) instance.total += tally.count;
  for (const auto& [site, callee] : instance.inlined) instance.total += callee.total;
  return instance;
}

Profile random_profile() {
  Profile profile;
  for (const std::string_view name : kNames) {
    profile.functions.push_back({name, random_instance(2)});
    profile.functions.back().body.head = below(1000);
  }
  return profile;
}

bool same(const Profile& a, const Profile& b) {
  return std::ranges::equal(a.functions, b.functions, [](const Function& f, const Function& g) {
    return f.name == g.name && f.body == g.body;
  });
}

TEST(SourceProfile, EveryFormatReadsBackWhatWasWritten) {
  EXPECT_TRUE(rc::check([] {
    const Profile profile = random_profile();
    for (uint32_t version = 1; version <= 3; ++version) {
      RC_ASSERT(same(profile, gcc::read(support::as_bytes(gcc::write(profile, version)), "")));
    }
    RC_ASSERT(same(profile, llvm::read_binary(support::as_bytes(llvm::write_binary(profile)), "")));
    RC_ASSERT(same(profile, llvm::read_text(llvm::write_text(profile), "")));
  }));
}

TEST(SourceProfile, DamageIsReadOrRefused) {
  int refusals = 0;
  const auto attempt = [&](std::string file, Profile (*read)(support::Bytes, std::string_view)) {
    file[below(file.size())] = static_cast<char>(below(256));
    try {
      read(support::as_bytes(file), "damaged");
    } catch (const support::Error& error) {
      ++refusals;
      RC_ASSERT(std::string_view(error.what()).starts_with("damaged: "));
    }
  };
  EXPECT_TRUE(rc::check([&] {
    const Profile profile = random_profile();
    attempt(gcc::write(profile, 3), gcc::read);
    attempt(llvm::write_binary(profile), llvm::read_binary);
    attempt(llvm::write_text(profile), [](support::Bytes data, std::string_view path) {
      return llvm::read_text(support::as_text(data), path);
    });
  }));
  EXPECT_GT(refusals, 0);
}

TEST(SourceProfile, AddingToItselfDoubles) {
  EXPECT_TRUE(rc::check([] {
    Instance sum = random_instance(2);
    Instance doubled = sum;
    add(sum, sum);
    scale(doubled, 2);
    RC_ASSERT(sum == doubled);
  }));
}

TEST(SourceProfile, OnlyCloneSuffixesAreCut) {
  EXPECT_EQ(original_name("f.constprop.0.isra.0.cold"), "f");
  EXPECT_EQ(original_name("f.__uniq.123.llvm.456"), "f.__uniq.123");
  EXPECT_EQ(original_name("main._omp_fn.0"), "main._omp_fn.0");
  EXPECT_EQ(original_name(".cold"), ".cold");
}

TEST(SourceProfile, DiscriminatorsUnpackByCompiler) {
  const auto parts = [](uint32_t packed, std::string_view producer) {
    const Discriminator d = unpack_discriminator(packed, identify_compiler(producer), false);
    return std::tuple(d.base, d.multiplicity, d.copy);
  };
  EXPECT_EQ(parts(2050, "Debian clang version 22.1.0"), std::tuple(1, 8, 0));
  EXPECT_EQ(parts(33, "Debian clang version 22.1.0"), std::tuple(0, 8, 0));
  EXPECT_EQ(parts(0x18201, "GNU C23 16.2.0 -O3"), std::tuple(1, 2, 3));
  EXPECT_EQ(parts(257, "GNU C++17 13.4.0"), std::tuple(257, 1, 0));
  EXPECT_EQ(parts(3, "GNU C17 12.2.0"), std::tuple(0, 1, 0));
}

}  // namespace
}  // namespace temper::source
