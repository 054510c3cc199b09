name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # The formatters' output differs between versions, and the tree follows Debian 12's.
      image: debian:12
      # The tests of Slurm and of full disks need namespaces and mounts.
      options: --privileged --init --shm-size=2g
    steps:
      - name: Install git, so that the checkout is a clone
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - name: Keep the results of ccache and clang-tidy
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/slabwise
          key: checks-${{ github.sha }}
          restore-keys: checks-
      - run: .ci/run
