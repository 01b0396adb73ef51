name: Tests
on:
  push:
    branches: [main]
  pull_request:
permissions: read-all
jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates curl bzip2 git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: PATH=$PATH:$(dirname "$MAMBA_EXE") .ci/run
