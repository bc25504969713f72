# Records in the project's own image, and judges in ours.
record:
  image: python:3.13
  script:
    - pip install git+https://github.com/org/mcp-trace-action@v1
    # Install or build your server here.
    - mcp-trace probe -o traces/probe.jsonl --fail-on never --allow-partial -- python server.py
  artifacts:
    paths: [traces/]

conformance:
  needs: [record]
  image:
    name: ghcr.io/org/mcp-trace-action:v1
    entrypoint: [""]
  script:
    - >-
      mcp-trace validate traces --party server --source-root . --compact
      --junit mcp-trace.junit.xml --codequality mcp-trace.quality.json --html mcp-trace.html
  artifacts:
    when: always
    expose_as: MCP conformance
    paths: [mcp-trace.html]
    reports:
      junit: mcp-trace.junit.xml
      codequality: mcp-trace.quality.json
