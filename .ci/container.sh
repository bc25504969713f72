# shellcheck shell=bash
# Defines build_image and run_image: with Docker where an engine answers, and else with buildah
# on a stand-in base image (Debian with its own Python), which needs no registry.

if docker info > /dev/null 2>&1; then
  build_image() { docker build --quiet --tag mcp-trace-action . > /dev/null; }
  image_bytes() { docker run --rm --entrypoint du mcp-trace-action -sb /opt/mcp-trace | cut -f1; }
  # usage: run_image OPTION... -- ARGUMENT...
  run_image() {
    local options=()
    while [ "$1" != -- ]; do options+=("$1"); shift; done
    docker run --rm --workdir /github/workspace "${options[@]}" mcp-trace-action "${@:2}"
  }
  prepare_base() { :; }
  return
fi

cache=${MCP_TRACE_CONTAINER_CACHE:-/var/tmp/mcp-trace-container}
mkdir -p "$cache/tmp"
: > "$cache/registries.conf"
b() {
  TMPDIR=$cache/tmp BUILDAH_ISOLATION=chroot CONTAINERS_REGISTRIES_CONF=$cache/registries.conf \
    buildah --root "$cache/store" --runroot "$cache/run" --storage-driver vfs "$@"
}

prepare_base() {
  if ! command -v buildah > /dev/null || ! command -v debootstrap > /dev/null; then
    apt-get update -qq
    apt-get install -qq --yes --no-install-recommends buildah debootstrap > /dev/null
  fi
  if [ ! -e "$cache/rootfs.done" ]; then
    local suite mirror
    apt-get update -qq
    suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' | awk -v s="$suite" '$2 == s && !n++ {print $1}')
    rm -rf "$cache/rootfs"
    debootstrap --variant=minbase --include=python3,python3-venv "$suite" "$cache/rootfs" "$mirror" > "$cache/debootstrap.log"
    rm -f "$cache"/rootfs/var/cache/apt/archives/*.deb
    touch "$cache/rootfs.done"
  fi
  local version container
  version=$(chroot "$cache/rootfs" /usr/bin/python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')
  rm -rf "$cache/wheels" "$cache/store" "$cache/run"
  python3 -m pip download --quiet --no-deps --only-binary :all: --python-version "$version" \
    --dest "$cache/wheels" --requirement requirements.txt 2> "$cache/pip.log" || { cat "$cache/pip.log"; return 1; }
  container=$(b from scratch)
  b add --quiet "$container" "$cache/rootfs" /
  b add --quiet "$container" "$cache/wheels" /wheels
  b config --env PATH=/usr/local/bin:/usr/bin:/bin --env PIP_NO_INDEX=1 --env PIP_FIND_LINKS=/wheels "$container"
  b commit --quiet --rm "$container" localhost/base > /dev/null
}

build_image() {
  b build --quiet --pull-never --build-arg BASE=localhost/base --tag localhost/action . > /dev/null
}

image_bytes() { in_container -- du -sb /opt/mcp-trace | cut -f1; }

# "buildah run" ignores the entry point, so it is read from the image.
run_image() {
  local options=() entry
  while [ "$1" != -- ]; do options+=("$1"); shift; done
  mapfile -t entry < <(b inspect --type image localhost/action |
    python3 -c 'import json, sys; print(*json.load(sys.stdin)["OCIv1"]["config"]["Entrypoint"], sep="\n")')
  in_container --workingdir /github/workspace "${options[@]}" -- "${entry[@]}" "${@:2}"
}

in_container() {
  local options=() container status=0
  while [ "$1" != -- ]; do options+=("$1"); shift; done
  container=$(b from --pull-never localhost/action)
  b run "${options[@]}" "$container" "$@" || status=$?
  b rm "$container" > /dev/null
  return "$status"
}
