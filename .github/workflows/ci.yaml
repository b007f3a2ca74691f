name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: checks
            command: .ci/run
          - name: scenarios
            command: ALL_SCENARIOS=1 make test
          - name: kind
            command: make e2e-kind
          - name: nodes
            command: make test-nodes
          - name: e2e-nodes
            command: make e2e-nodes
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # `make test-upgrade` builds the previous release from the history.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          # The jobs build different things, so each has a cache of its own.
          cache: false
      - name: Keep modules, compiled packages and the test programs
        uses: actions/cache@v4
        with:
          path: |
            ~/go/pkg/mod
            ~/.cache/go-build
            ~/.cache/azure-operator
          key: ${{ matrix.name }}-${{ runner.arch }}-${{ hashFiles('Makefile', '**/*.mk', '**/go.sum') }}
          restore-keys: ${{ matrix.name }}-${{ runner.arch }}-
      - name: Install what builds the machines' Debian
        if: endsWith(matrix.name, 'nodes')
        run: |
          sudo apt-get update && sudo apt-get install --yes mmdebstrap debian-archive-keyring uidmap
          # mmdebstrap works in a user namespace, which Ubuntu restricts.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.command }}
