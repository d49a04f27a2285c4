rules:
  unpinned-uses:
    config:
      policies:
        # No digest for these was at hand, so they are pinned by tag.
        actions/upload-artifact: ref-pin
        OWNER/mcp-muster/*: ref-pin
        "*": hash-pin
  self-repository:
    # act, which runs this workflow in .ci/run, has only been tried with `./`.
    ignore: [demo.yml]
