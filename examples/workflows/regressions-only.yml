# Fails only for what the pull request adds, judged by the base branch's policy and baseline.
name: MCP regressions

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 2
      - uses: OWNER/mcp-muster@v0.1.0
        with:
          policy-ref: HEAD^1
          since: HEAD^1
