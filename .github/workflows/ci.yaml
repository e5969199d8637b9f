name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call: # from release.yaml

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    # Without a cache, Kubernetes is compiled twice: once more for the race detector.
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0 # The upgrade test builds the previous release from its commit.
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
        cache-dependency-path: '**/go.sum'
    # The test of the in-cluster configuration needs a user namespace, which Ubuntu restricts.
    - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
    - run: .ci/run
      env:
        GOTOOLCHAIN: auto # Some pinned programs need a later Go than go.mod names.

  govulncheck:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: '1.26' # The latest patch, as for a release: the standard library is checked too.
        check-latest: true
    - name: Fail if the binary can reach vulnerable code
      env:
        GOWORK: 'off'
        # The database lists these for all of k8s.io/kubernetes, with no fixed version. They are in
        # the kubelet's gitRepo volumes and in the deletion of namespaces, and Plimsoll runs neither.
        UNRELATED: GO-2025-3521 GO-2025-3547
      run: |
        go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -format openvex ./cmd/plimsoll >"$RUNNER_TEMP/vex.json"
        jq --exit-status '[.statements[]? | select(.status == "affected") | .vulnerability
          | select(.name | IN(env.UNRELATED | splits(" ")) | not)] | ., length == 0' "$RUNNER_TEMP/vex.json"
