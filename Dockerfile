# The default base is a stage of its own because Dependabot reads FROM lines, and not ARG.
ARG BASE=python-slim
FROM python:3.13-slim AS python-slim

FROM ${BASE}

COPY requirements.txt /tmp/requirements.txt
# --no-deps leaves out what the dependencies declare and never import here.
RUN python3 -m venv /opt/mcp-trace \
    && /opt/mcp-trace/bin/pip install --quiet --no-cache-dir --no-compile --no-deps \
        --only-binary :all: --requirement /tmp/requirements.txt \
    && /opt/mcp-trace/bin/pip uninstall --quiet --yes pip setuptools \
    && rm /tmp/requirements.txt
ENV PATH=/opt/mcp-trace/bin:$PATH

# Copied, not built, so that no build backend is fetched. Every container starts fresh, so two
# runs here leave the bytecode that a real run needs, and no more.
COPY src/mcp_trace /opt/mcp-trace/src/mcp_trace
COPY examples/traces /tmp/traces
RUN echo /opt/mcp-trace/src > "$(python -c 'import site; print(site.getsitepackages()[0])')/mcp-trace.pth" \
    && printf '#!/opt/mcp-trace/bin/python -I\nfrom mcp_trace.cli import main\n\nif __name__ == "__main__":\n    main()\n' > /opt/mcp-trace/bin/mcp-trace \
    && chmod +x /opt/mcp-trace/bin/mcp-trace \
    && cd /tmp/traces \
    && env INPUT_TRACES='*.jsonl' INPUT_FAIL-ON=never python -I -m mcp_trace.action > /dev/null \
    && mcp-trace validate *.jsonl --fail-on never > /dev/null \
    && rm -r /tmp/traces

# No shell stands between the runner and Python: dash drops variables with a hyphen in their
# name. -I keeps a `typer.py` in the user's workspace from being imported.
ENTRYPOINT ["/opt/mcp-trace/bin/python", "-I", "-m", "mcp_trace.action"]
