#!/bin/sh
# Runs Thoughtline as the plugin's MCP server (`serve`) or as its hook (`hook`).
#
# A `thoughtline` on PATH comes first. Without one, the server installs the plugin's own copy with uv, once for each
# version of the plugin. The hook never installs, since a chat waits for it.

root=$(cd "$(dirname "$0")/.." && pwd)
home="${CLAUDE_PLUGIN_DATA:-${XDG_CACHE_HOME:-$HOME/.cache}/thoughtline/plugin}/$(basename "$root")"
program=$(command -v thoughtline) || program="$home/bin/thoughtline"

if [ "$1" = hook ]; then
  "$program" brief --hook 2>/dev/null
  exit 0
fi

install() {
  # Away from the project, whose own settings for uv and Python are not meant for this.
  (cd "$root" && UV_TOOL_DIR="$home/tools" UV_TOOL_BIN_DIR="$home/bin" uv tool install --quiet --compile-bytecode "$1" >&2)
}

if [ ! -x "$program" ]; then
  if ! command -v uv >/dev/null; then
    echo "The Thoughtline plugin needs uv (https://docs.astral.sh/uv/), or a thoughtline on PATH." >&2
    exit 1
  fi
  # package/ links to the repository's files. An installed plugin has copies of them in place of the links.
  package="$root/package"
  [ -L "$package/service" ] && package="$root/.."
  # ONNX Runtime has no wheel for some systems. Recall then matches words and not meaning.
  install "${package}[embeddings]" || install "$package" || exit 1
fi
exec "$program" stdio --tools core
