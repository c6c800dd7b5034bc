# shellcheck shell=bash
# Installs what the suites need, unless it is there already.

readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/fovea

step() {
  printf '\n== %s (%d s in)\n' "$1" "$SECONDS"
}

install_debian() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  local as_root=(env)
  ((EUID == 0)) || as_root=(sudo env)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

install_arm_rust() {
  if command -v micromamba >/dev/null; then
    cross/stand-in install
  else
    rustup target add aarch64-unknown-linux-gnu armv7-unknown-linux-gnueabihf
  fi
}

install_python() {
  [[ -x $CACHE/tools/bin/pip ]] || python3 -m venv "$CACHE/tools"
  "$CACHE/tools/bin/pip" install -q "$@"
  PATH=$CACHE/tools/bin:$PATH
}
