name: Set up mcp-trace
description: Put the mcp-trace command on PATH, to probe or record a server in later steps.
branding:
  icon: check-circle
  color: purple

inputs:
  python:
    description: The Python (3.11 or later) to install with. By default, the first found on PATH or in the runner's tool cache.
    default: ""

outputs:
  path:
    description: The command's absolute path, for clients that start servers with a PATH of their own.
    value: ${{ steps.install.outputs.path }}
  version:
    description: The version that was installed.
    value: ${{ steps.install.outputs.version }}

runs:
  using: composite
  steps:
    - id: install
      name: Install mcp-trace
      shell: bash
      env:
        WANTED_PYTHON: ${{ inputs.python }}
      run: | # zizmor: ignore[github-env] the folder added to PATH is one that this step made
        if [ -n "$WANTED_PYTHON" ]; then
          candidates=("$WANTED_PYTHON")
        else
          cache=${RUNNER_TOOL_CACHE:-}
          candidates=(python3 python "${cache//\\//}"/Python/3.*/*/{bin/python3,python.exe})
        fi
        python=
        for candidate in "${candidates[@]}"; do
          if "$candidate" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; then
            python=$candidate
            break
          fi
        done
        if [ -z "$python" ]; then
          echo "::error title=mcp-trace setup::Found no Python 3.11 or later with venv. Run actions/setup-python first, or correct the python input."
          exit 1
        fi

        # Forward slashes suit bash and Windows alike.
        project=${GITHUB_ACTION_PATH//\\//}/..
        home=${RUNNER_TEMP//\\//}/mcp-trace
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts suffix=.exe; else scripts=bin suffix=; fi
        venv_python=$home/venv/$scripts/python$suffix
        quietly=(--quiet --disable-pip-version-check)
        dependencies=(--require-hashes --requirement "$project/setup/requirements.txt")
        package=(--no-deps --no-build-isolation "$project")
        rm -rf "$home"
        "$python" -I -m venv --without-pip "$home/venv"

        # uv runs outside the workspace, so that it reads none of the user's project settings.
        uv=("$home/uv/bin/uv$suffix" --directory "$home" --cache-dir "$home/cache" pip install --quiet --python "$venv_python")
        if ! {
          "$python" -I -m pip install "${quietly[@]}" --no-compile --target "$home/uv" \
            --require-hashes --requirement "$project/setup/requirements-uv.txt" &&
            "${uv[@]}" "${dependencies[@]}" && "${uv[@]}" "${package[@]}"
        }; then
          # uv does not read pip's settings, where a runner may name its mirror and certificates.
          echo "uv could not install mcp-trace, so pip does."
          "$venv_python" -I -m ensurepip > /dev/null
          "$venv_python" -I -m pip install "${quietly[@]}" "${dependencies[@]}"
          "$venv_python" -I -m pip install "${quietly[@]}" "${package[@]}"
        fi

        # The command alone goes on PATH, so that the job's own python and pip stay as they are.
        mkdir -p "$home/bin"
        cp "$home/venv/$scripts/mcp-trace$suffix" "$home/bin/"
        version=$("$home/bin/mcp-trace$suffix" --version | tr -d '\r')
        echo "$home/bin" >> "$GITHUB_PATH"
        {
          echo "path=$home/bin/mcp-trace$suffix"
          echo "version=${version#mcp-trace }"
        } >> "$GITHUB_OUTPUT"
        echo "Installed $version"
