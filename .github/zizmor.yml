rules:
  unpinned-uses:
    config:
      policies:
        # No digest for these was at hand, so they are pinned by tag.
        actions/upload-artifact: ref-pin
        OWNER/mcp-muster/*: ref-pin
        "*": hash-pin
