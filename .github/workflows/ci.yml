name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Check that the upgrade test can build the first release
        run: git cat-file -e 3d51da8
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Ubuntu otherwise denies Chromium the user namespace that its sandbox needs.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Keep the histories and logs of a failed run
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: out
          path: out/
          if-no-files-found: ignore

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        lock: [redis, redlock, zookeeper, etcd]
    env:
      SECKILL_LOCK: ${{ matrix.lock }}
      COMPOSE_PROFILES: ${{ matrix.lock }},prometheus
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: docker compose up --build --wait
      - name: Place the first order
        run: |
          curl --fail-with-body -i localhost:8080/voucher-order -H 'X-User-Id: 42' -d '{"voucher_id": 1}'
      - run: make loadtest
      - name: Check that the order outlives the containers
        run: |
          docker compose down
          docker compose up --wait
          curl -s localhost:8080/voucher-order -H 'X-User-Id: 42' -d '{"voucher_id": 1}' | grep already_ordered
      - if: failure()
        run: docker compose logs
