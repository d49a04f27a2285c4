# Notices a server that changes behind an untouched config. It needs a committed lock.
name: MCP drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/mcp-muster@v0.1.0
        env:
          DOCS_TOKEN: ${{ secrets.DOCS_TOKEN }}
        with:
          export-json: report.json
      - name: No server was only linted from the lock, as it is when its secret has gone
        run: jq --exit-status 'all(.servers[]; .status != "locked")' report.json
