# Both actions on the demo.
name: Demo

on:
  pull_request:

permissions:
  contents: read

jobs:
  container:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
        id: demo
        with:
          config-path: examples/demo
          fail-on: never
      - name: The demo's two errors were found
        env:
          ERRORS: ${{ steps.demo.outputs.errors }}
        run: test "$ERRORS" = 2

  host:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./host
        id: demo
        with:
          config-path: examples/demo
          fail-on: never
          binary: ${{ vars.MCP_MUSTER_BINARY }}
      - name: The demo's two errors were found
        env:
          ERRORS: ${{ steps.demo.outputs.errors }}
        run: test "$ERRORS" = 2
