# Findings in a merge request's Code Quality and test reports.
mcp-muster:
  image:
    name: ghcr.io/OWNER/mcp-muster:v0.1.0
    entrypoint: [""]
  script:
    - mcp-muster check --export-gitlab code-quality.json --export-junit junit.xml
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
      junit: junit.xml
