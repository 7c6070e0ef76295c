# Run these through ./dev, which provides the toolchain.
#
# Whatever needs wasmtime is built with --release --workspace, so that one build of it serves every recipe.

set positional-arguments

cargo_all := "--locked --release --workspace"

# List the recipes
help:
    @just --list --unsorted

# Build the one self-contained binary, target/release/phalanx
build:
    cargo build {{ cargo_all }} --bin phalanx

# Start a local match against bots, and print the address to play at
demo *flags: build
    @target/release/phalanx demo "$@"

# Pack the release archive and the web host's npm package into target/dist
dist *flags: build
    @[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
    @node tools/dist/dist.mjs "$@"

# The edit loop: the core's and the netcode's tests, in debug, with no browser or wasmtime
quick *filter:
    cargo test --locked -p phalanx-core -p phalanx-netcode -p minimal --lib --tests -- "$@"

# Everything that CI runs
test: tools
    #!/bin/sh
    set -eu
    cargo test {{ cargo_all }} --no-run
    # These mostly wait, so the other checks run beside them. Those that compile go first, while the machine is busy anyway.
    (
        node --test --test-concurrency=1 tests/install/*.test.mjs || failed=1
        node --test --test-concurrency=1 tests/browser/*.test.mjs tests/vectors/*.test.mjs && exit "${failed:-0}"
    ) > target/node-tests.log 2>&1 &
    status=0
    cargo test {{ cargo_all }} --no-fail-fast || status=1
    just lint test-aarch64 quick || status=1
    cargo test --locked -p skirmish --test skirmish -- hostile:: packs:: || status=1
    wait $! || status=1
    cat target/node-tests.log
    exit $status

# The checks at full scale, which take too long for CI
test-long: tools build
    cargo build {{ cargo_all }} --example decade
    target/release/examples/decade
    PHALANX_LONG=1 cargo test {{ cargo_all }} --test faults --test thin --test century
    PHALANX_LONG=1 cargo test {{ cargo_all }} --test end_to_end -- scale::

# The core's tests on aarch64, under qemu unless that is this machine
test-aarch64: tools
    #!/bin/sh
    if [ "$(uname -m)" = x86_64 ]; then
        export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
        export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
    fi
    cargo test --locked -p phalanx-core -p phalanx-vectors --tests --target aarch64-unknown-linux-gnu -- --skip compile_fail

# Formatting, clippy, rustdoc, the JavaScript linter and the JSDoc types
lint: tools
    cargo fmt --all --check
    cargo clippy {{ cargo_all }} --all-targets -- -D warnings
    RUSTDOCFLAGS=-Dwarnings cargo doc {{ cargo_all }} --no-deps --lib
    npx eslint .
    npx tsc

# Every benchmark, each beside its floor and its peers
bench *flags: tools
    cargo build {{ cargo_all }} --bins
    @target/release/phalanx-bench "$@"

# Fuzz one parser: description, match_file, pack, snapshot or wire
fuzz target *flags:
    @fuzz/run "$@"

[private]
tools:
    @tests/install-tools.sh
