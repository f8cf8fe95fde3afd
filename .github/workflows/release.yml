# Pushing a tag such as v0.2.0 tests that commit, and attaches its builds to a draft release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    # Debian has Chromium as a package, and this release of it gives programs that run on older systems too.
    container: rust:1.95-bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The tests read the docs of the last release.
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Prepare
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
      - name: Check that the tag names this version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Test
        run: .ci/run
      - name: Build
        run: |
          make dist image ARCH=amd64
          make image ARCH=arm64
          mkdir release
          cp dist/spansieve.wasm dist/spansieve-envoy.wasm dist/inspector.html dist/spansieve-image-*.tar release
          tar --create --gzip --file release/spansieve-linux-amd64.tar.gz \
            --directory dist LICENSE spansieve otelcol-spansieve replay spansieve.wasm
          cd release
          sha256sum -- * > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release

  # Apart from the build, so that no dependency's build script runs with the right to write.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "To upgrade, read CHANGELOG.md." -- *
