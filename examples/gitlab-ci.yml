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
    - mcp-trace validate traces --party server --source-root . --junit mcp-trace.junit.xml
  artifacts:
    when: always
    reports:
      junit: mcp-trace.junit.xml
