name: Release
on:
  push:
    tags: ['v*']
permissions: read-all
jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates curl bzip2 git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Build and test the tarball
        run: |
          PATH=$PATH:$(dirname "$MAMBA_EXE")
          mkdir release
          tools/release/notes "$GITHUB_REF_NAME" >release/notes.md
          ./bazelw test //tests/release/...
          tests/release/other_builds
          cp -L bazel-bin/tools/release/lockstep-linux-x86_64.tar.gz release
          cd release && sha256sum ./*.tar.gz >SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md ./*.tar.gz SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
