name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  # Where the `phalanx` tool is installed from. Keep it in step with the dependencies in Cargo.toml.
  PHALANX_GIT: {{engine}}
  PHALANX_REV: {{revision}}
  RUSTUP_TOOLCHAIN: "{{rust}}"

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, targets: "x86_64-debug,x86_64-release,aarch64,wasmtime" }
          - { os: macos-latest, targets: "aarch64,wasmtime" }
          - { os: windows-latest, targets: "x86_64-release,wasmtime" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -c clippy -t wasm32-unknown-unknown
      - name: Install what builds and runs aarch64
        if: runner.os == 'Linux'
        run: |
          rustup target add aarch64-unknown-linux-gnu
          sudo apt-get update
          sudo apt-get install -y gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
      - id: tool
        uses: actions/cache@v4
        with:
          path: ~/.phalanx
          key: phalanx-${{ runner.os }}-${{ env.PHALANX_REV }}-${{ hashFiles('Cargo.lock') }}
      - name: Install phalanx
        if: steps.tool.outputs.cache-hit != 'true'
        run: |
          : "${PHALANX_GIT:?set PHALANX_GIT in this workflow, and the same git URL in Cargo.toml}"
          cargo install --locked --root ~/.phalanx --git "$PHALANX_GIT" --rev "$PHALANX_REV" phalanx
      - run: cargo clippy --all-targets -- -D warnings
      - run: cargo test
      - run: ~/.phalanx/bin/phalanx check
      - run: ~/.phalanx/bin/phalanx verify --targets ${{ matrix.targets }}
