#!/bin/sh
# Installs what the tests need besides Rust, or says what is missing.
set -eu

have() { for program; do command -v "$program" >/dev/null 2>&1 && return; done; return 1; }

case $(uname -m) in
x86_64) other=aarch64 cross="gcc-aarch64-linux-gnu libc6-dev-arm64-cross" ;;
*) other=x86_64 cross="gcc-x86-64-linux-gnu libc6-dev-amd64-cross" ;;
esac

missing=
have "qemu-$other" || missing="$missing qemu-user"
{ have "$other-linux-gnu-gcc" && [ -e "/usr/$other-linux-gnu/lib/crt1.o" ]; } || missing="$missing $cross"
have "${CHROMIUM:-chromium}" || missing="$missing chromium"
have "${FIREFOX:-firefox-esr}" firefox || missing="$missing firefox-esr"
have "${JSC:-jsc}" || missing="$missing libjavascriptcoregtk-4.0-bin"
have nginx /usr/sbin/nginx || missing="$missing nginx"
have npm || missing="$missing nodejs npm"

if [ -n "$missing" ]; then
    if [ "$(id -u)" = 0 ]; then admin=; else admin="sudo -n"; fi
    # shellcheck disable=SC2086 # Both are lists of words.
    if ! { have apt-get && $admin apt-get update -qq &&
        $admin env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing; }; then
        echo "The tests need these Debian packages, or what your system calls them:$missing" >&2
        echo "./dev quick runs the tests that need none of them." >&2
        exit 2
    fi
    # The package starts a web server on port 80, now and at every boot. The tests run their own.
    case $missing in *nginx*)
        $admin /usr/sbin/invoke-rc.d nginx stop
        $admin /usr/sbin/update-rc.d nginx disable
        ;;
    esac
fi

if ! node -e 'process.exit(+!process.features.require_module)'; then
    echo "The tests need Node.js 20.19, or 22.12 or newer. Install it, or install micromamba, through which ./dev gets it." >&2
    exit 2
fi

[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
