name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: actions/setup-python@v6
        with:
          python-version: '3.12'
      # First, because `npm test` rebuilds a stale binary.
      - run: npm run check:prebuilds
      - run: npm test

  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: cargo fmt --all --check
      - run: cargo clippy --workspace --all-targets --features node -- --deny warnings
      - run: rustup target add wasm32-unknown-unknown
      - run: cargo clippy --package rideout --target wasm32-unknown-unknown -- --deny warnings
