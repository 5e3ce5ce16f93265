# A nightly campaign in four shards. Copy it to .github/workflows/ in a fork of wavecheck.
# The corpus is kept in the cache from night to night, so a run fails only on what is new or has
# regressed. It is also an artifact, with its HTML report, since a cache may be evicted.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would each save a corpus that lacks the other's findings.
concurrency: nightly

env:
  MCPU: gfx900,gfx1030,gfx1100
  TIME: 2h
  # To test your own build, install it in the step "Install the oracle" and name it here.
  ORACLE: llvm-mc-18

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      # In an archive, because an artifact loses its permissions.
      - run: make install PREFIX="$PWD/prefix" && tar -cf wavecheck.tar prefix
      - uses: actions/upload-artifact@v4
        with:
          name: wavecheck
          path: wavecheck.tar

  fuzz:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      NUMBER: ${{ matrix.shard }}
      COUNT: ${{ strategy.job-total }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: wavecheck
      - name: Install the oracle
        run: sudo apt-get update && sudo apt-get install -y llvm-18
      - uses: actions/cache/restore@v4
        with:
          path: findings.db
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-
      - name: Fuzz
        # Exit code 3 means that something was left unchecked, and nothing is wrong.
        run: |
          tar -xf wavecheck.tar
          if [ -e findings.db ]; then mv findings.db "shard-$NUMBER.db"; fi
          prefix/bin/wavecheck fuzz --mcpu "$MCPU" --oracle "$ORACLE" --time "$TIME" \
            --shard "$NUMBER/$COUNT" --db "shard-$NUMBER.db" --junit "shard-$NUMBER.xml" || [ $? = 3 ]
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*
          overwrite: true

  merge:
    needs: [build, fuzz]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: "{wavecheck,shard-*}"
          merge-multiple: true
      # Each shard started from the last corpus, so together they hold all of it.
      - name: Merge
        run: |
          tar -xf wavecheck.tar
          prefix/bin/wavecheck corpus merge --db findings.db shard-*.db
          prefix/bin/wavecheck corpus report --db findings.db --output findings.html
      - uses: actions/cache/save@v4
        with:
          path: findings.db
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        with:
          name: findings
          path: findings.*
          overwrite: true
