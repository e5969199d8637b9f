name: Neighbours

on:
  schedule:
  - cron: '17 3 * * 1'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0 # Flux upgrades the previous release, which is built from its commit.
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
        cache-dependency-path: '**/go.sum'
    - run: make test-neighbours
      env:
        GOTOOLCHAIN: auto # Some pinned programs need a later Go than go.mod names.
