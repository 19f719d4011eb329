name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian 12, whose packages `.ci/install` names.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: |
          git config --global --add safe.directory "$PWD"
          rustup component add rustfmt clippy
          apt-get update && apt-get install -y python3-venv
      - run: .ci/run
