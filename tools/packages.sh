# shellcheck shell=bash
# The Debian packages behind each ./dev command.

build_packages=(
  g++ cmake ninja-build pkg-config ccache
  libabsl-dev libcapstone-dev libcli11-dev libdw-dev libelf-dev libfmt-dev libprotozero-dev
  libdeflate-dev libmd-dev libmimalloc-dev libtbb-dev libzstd-dev libzydis-dev nlohmann-json3-dev
  zlib1g-dev
)
packaging_packages=(dpkg-dev file)
demo_packages=(python3 googletest)
peer_packages=(
  autofdo bolt-22 clang-22 libbolt-22-dev linux-perf lld-22 llvm-22 valgrind
  lame libsqlite3-dev sqlite3 time xz-utils
)
# shellcheck disable=SC2034  # read by ./dev
test_packages=(
  "${build_packages[@]}" "${demo_packages[@]}" "${peer_packages[@]}"
  black clang-format-22 clang-tidy-22 flake8 mypy shellcheck
  libgtest-dev librapidcheck-dev python3-pytest python3-pytest-timeout python3-pytest-xdist
  dwz elfutils gdb libc++-22-dev libc++abi-22-dev mold patchelf systemtap-sdt-dev
  gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  chromium chromium-driver python3-selenium
  golang-go zstd lcov procps
  "${packaging_packages[@]}" fish groff-base man-db zsh
  busybox-static csmith jq libcsmith-dev luajit musl-tools openssl perl-base rustc zip
)
# shellcheck disable=SC2034
bench_packages=(
  "${build_packages[@]}" "${demo_packages[@]}" "${peer_packages[@]}"
  gdb librust-regex-syntax-dev librust-serde-dev perl rustc
  chromium libclang-22-dev libxml2-dev llvm-22-dev postgresql-15
)
