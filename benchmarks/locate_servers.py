"""Install published servers, and ask each what it defines: the input of locate_accuracy.py.

    python benchmarks/locate_servers.py FOLDER

Needs Linux, root, uv and npm. The servers are other people's code, so they are installed without
install scripts and run as `nobody`, with no network and none of this shell's environment.
"""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

# Each line: a package, then the arguments and dummy settings that it needs in order to start.
# A star marks the held-out set: no pattern was written or changed for those.
PYPI = """
mcp-server-git==2026.10.19
* mcp-server-time==2026.10.19
mcp-server-fetch==2026.10.24
* awslabs-aws-documentation-mcp-server==1.2.3
office-word-mcp-server==1.1.11
excel-mcp-server==2.2.2 stdio
cli-mcp-server==0.2.5 ALLOWED_DIR=/tmp
* mcp-server-duckdb==1.1.0 --db-path /tmp/locate.duckdb
awslabs-memcached-mcp-server==1.1.1
* office-powerpoint-mcp-server==2.0.7
awslabs-aws-pricing-mcp-server==1.1.1
* awslabs-eks-mcp-server==0.2.1 AWS_REGION=us-east-1
workspace-mcp==2.2.1
* mcp-clickhouse==0.7.0 CLICKHOUSE_HOST=localhost CLICKHOUSE_USER=x CLICKHOUSE_PASSWORD=x
arxiv-mcp-server==0.8.2
* astro-airflow-mcp==0.9.1 --transport stdio
duckduckgo-mcp-server==0.7.0
notebooklm-mcp-cli==0.15.8
pagerduty-mcp==1.1.0 PAGERDUTY_USER_API_KEY=x
* tilt-mcp==0.1.3
mcp-server-motherduck==1.1.0 --db-path :memory: --read-write
* mysql-mcp-server==0.4.4 MYSQL_HOST=localhost MYSQL_USER=x MYSQL_PASSWORD=x MYSQL_DATABASE=x
analytics-mcp==0.8.0
mcp-yahoo-finance==0.2.0
* pdf-tools-mcp==0.1.4
* web-forager==4.0.0 serve
* awslabs-aws-location-mcp-server==2.1.1 AWS_REGION=us-east-1
* awslabs-cloudwatch-mcp-server==0.3.1 AWS_REGION=us-east-1
* awslabs-redshift-mcp-server==0.1.2 AWS_REGION=us-east-1
* jcodemunch-mcp==1.108.399
* opensearch-mcp-server-py==0.12.0
* minimax-coding-plan-mcp==0.0.5 MINIMAX_API_KEY=x MINIMAX_API_HOST=http://localhost
* mcp-scholarly==0.1.0
* mcpforunityserver==10.3.0
"""
NPM = """
@modelcontextprotocol/server-everything@2026.8.31
* @modelcontextprotocol/server-filesystem@2026.8.31 /tmp
@modelcontextprotocol/server-github@2025.4.8
* @modelcontextprotocol/server-memory@2026.8.31
@upstash/context7-mcp@4.1.1
* @modelcontextprotocol/server-slack@2025.4.25 SLACK_BOT_TOKEN=x SLACK_TEAM_ID=x
@azure-devops/mcp@2.10.0 example
* @circleci/mcp-server-circleci@0.20.0
tavily-mcp@0.2.22 TAVILY_API_KEY=x
* firecrawl-mcp@3.26.0 FIRECRAWL_API_KEY=x
@zereight/mcp-gitlab@2.1.64 GITLAB_PERSONAL_ACCESS_TOKEN=x
* @antv/mcp-server-chart@0.9.10
@hubspot/mcp-server@0.4.0 PRIVATE_APP_ACCESS_TOKEN=x
* @perplexity-ai/mcp-server@1.2.1 PERPLEXITY_API_KEY=x
@brave/brave-search-mcp-server@2.1.4 BRAVE_API_KEY=x
* backlog-mcp-server@0.20.4 BACKLOG_DOMAIN=localhost BACKLOG_API_KEY=x
@aashari/mcp-server-atlassian-jira@3.3.0
* airtable-mcp-server@1.14.0 AIRTABLE_API_KEY=x
mcp-server-kubernetes@4.1.7
* @currents/mcp@2.1.1 CURRENTS_API_KEY=x
@shortcut/mcp@0.25.0 SHORTCUT_API_TOKEN=x
* @pinecone-database/mcp@0.3.0 PINECONE_API_KEY=x
@notionhq/notion-mcp-server@2.5.2
* @amap/amap-maps-mcp-server@0.0.8 AMAP_MAPS_API_KEY=x
"""
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
CONFINED = ["unshare", "--net", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def install_pypi(package: str, folder: Path) -> list[str]:
    python = str(folder / "env/bin/python")
    subprocess.run(["uv", "venv", "-q", "-p", "/usr/bin/python3", folder / "env"], check=True)
    install = ["uv", "pip", "install", "-q", "--only-binary", ":all:", "-p", python]
    subprocess.run([*install, package], check=True)
    subprocess.run([*install, "--no-deps", "--target", folder / "source", package], check=True)
    scripts = sorted((folder / "source/bin").iterdir(), key=lambda s: ("mcp" not in s.name, s))
    shutil.rmtree(folder / "source/bin")
    return [str(folder / "env/bin" / scripts[0].name)]


def install_npm(package: str, folder: Path) -> list[str]:
    install = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run([*install, "--prefix", folder / "env", package], check=True)
    home = folder / "env/node_modules" / package.rpartition("@")[0]
    source = shutil.copytree(home, folder / "source", ignore=shutil.ignore_patterns("node_modules"))
    # Most packages hold only the compiler's output, which then stands in for the source.
    for output in (source / "dist", source / "build"):
        if output.is_dir() and not (source / "src").exists():
            output.rename(source / "src")
    scripts = json.loads((home / "package.json").read_text())["bin"]
    script = scripts if isinstance(scripts, str) else next(iter(scripts.values()))
    return [shutil.which("node") or "node", str(home / script)]


async def listing(command: list[str], settings: dict[str, str], home: Path) -> dict[str, list]:
    pipe = asyncio.subprocess.PIPE
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(home), **settings}
    with (home / "stderr").open("w") as log:
        server = await asyncio.create_subprocess_exec(
            *CONFINED, *command, stdin=pipe, stdout=pipe, stderr=log, env=environment, cwd=home,
            limit=1 << 26,
        )  # fmt: skip

    def send(**message: object) -> None:
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def ask(method: str, **params: object) -> dict:
        send(id=method, method=method, params=params)
        while line := await server.stdout.readline():
            if line.startswith(b"{") and (message := json.loads(line)).get("id") == method:
                return message.get("result", {})
        raise EOFError("the server stopped")

    try:
        async with asyncio.timeout(60):
            client = {"name": "list", "version": "1"}
            await ask(
                "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
            )
            send(method="notifications/initialized")
            return {key: (await ask(method)).get(key, []) for method, key in LISTS.items()}
    finally:
        if server.returncode is None:
            server.kill()
        await server.wait()


def collect(line: str, registry: str, folder: Path) -> None:
    package, *words = line.split()
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "home").mkdir(parents=True)
    shutil.chown(folder / "home", 65534)
    command = (install_pypi if registry == "pypi" else install_npm)(package, folder)
    settings = dict(word.split("=") for word in words if "=" in word)
    arguments = [word for word in words if "=" not in word]
    listed = asyncio.run(listing(command + arguments, settings, folder / "home"))
    (folder / "listing.json").write_text(json.dumps(listed))
    shutil.rmtree(folder / "env")


def main(destination: Path, registries: list[str]) -> None:
    for registry in registries:
        for entry in {"pypi": PYPI, "npm": NPM}[registry].strip().splitlines():
            line = entry.removeprefix("* ")
            name = line.split()[0].lstrip("@").replace("/", "+").replace("==", "@")
            folder = destination / ("tuning" if line == entry else "held-out") / registry / name
            try:
                if not (folder / "listing.json").exists():
                    collect(line, registry, folder)
                print(name, "listed", flush=True)
            except (OSError, EOFError, ValueError, subprocess.CalledProcessError) as error:
                print(name, "did not run:", repr(error), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["pypi", "npm"])
