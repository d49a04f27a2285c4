# Before each commit: configs, the policy and the lock, with nothing started.
repos:
  - repo: local
    hooks:
      - id: mcp-muster
        name: mcp-muster
        entry: mcp-muster check . --no-connect --quiet
        language: system
        files: \.(jsonc?|toml|ya?ml|code-workspace)$
        pass_filenames: false
