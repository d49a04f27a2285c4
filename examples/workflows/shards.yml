# A fleet too large for one machine: four shards, and one verdict from their merged reports.
name: MCP fleet

on:
  pull_request:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: cargo install --locked --git https://github.com/OWNER/mcp-muster --tag v0.1.0
      # Findings are judged after the merge, where a missing shard is an error.
      - run: mcp-muster check --shard "$SHARD/4" --export-json "shard-$SHARD.json" || true
        env:
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json

  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
    steps:
      - run: cargo install --locked --git https://github.com/OWNER/mcp-muster --tag v0.1.0
      - run: gh run download "$GITHUB_RUN_ID" --repo "$GITHUB_REPOSITORY" --pattern 'shard-*'
        env:
          GH_TOKEN: ${{ github.token }}
      - run: mcp-muster report shard-*/shard-*.json --format markdown >>"$GITHUB_STEP_SUMMARY"
