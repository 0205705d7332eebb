#!/usr/bin/env bash
# Builds one flavour for one architecture into dist/. `make dist` calls it.
set -euo pipefail
cd "$(dirname "$0")/.."
export FLAVOUR=$1 ARCH=$2
version=$3
read -ra nfpm <<<"${NFPM:?the command that runs nfpm}"
umask 022

# A package's version must begin with a digit, which an untagged commit's need not.
export PACKAGE_VERSION=0.0.0+g${version//-/.}
if [[ $version =~ ^v?([0-9]+\.[0-9].*) ]]; then
  PACKAGE_VERSION=${BASH_REMATCH[1]//-/+}
fi

target=(GOOS=linux GOARCH="$ARCH" CGO_ENABLED=0)
export OTHER_FLAVOUR=earshot DEB_LIBC='' DEB_LIBCXX='' RPM_LIBC='' RPM_LIBCXX=''
if [ "$FLAVOUR" = earshot ]; then
  OTHER_FLAVOUR=earshot-shipper
  target+=(CGO_ENABLED=1)
  if [ "$ARCH" != "$(go env GOHOSTARCH)" ]; then
    machine=${ARCH/arm64/aarch64}
    machine=${machine/amd64/x86_64}
    if ! command -v "$machine-linux-gnu-g++" >/dev/null; then
      echo "the full program for $ARCH needs a cross compiler: apt-get install g++-${machine//_/-}-linux-gnu" >&2
      exit 1
    fi
    target+=(CC="$machine-linux-gnu-gcc" CXX="$machine-linux-gnu-g++")
  fi
fi

name=${FLAVOUR}_${PACKAGE_VERSION}_linux_$ARCH
export STAGE=dist/stage/$name
rm -rf "$STAGE"
mkdir -p "$STAGE/completions"
env "${target[@]}" go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$STAGE/earshot" ./cmd/earshot
go run ./packaging/notices "${target[@]}" >"$STAGE/THIRD-PARTY-NOTICES.txt"
for shell in bash zsh fish; do
  CGO_ENABLED=0 go run -trimpath ./cmd/earshot completion $shell >"$STAGE/completions/earshot.$shell"
done
cp "packaging/$FLAVOUR.yaml" "$STAGE/earshot.yaml"
cp -r packaging/earshot.service packaging/earshot.env config.example.yaml docs examples "$STAGE"
find . -maxdepth 1 -name README.md -exec cp {} "$STAGE" \;

if [ "$FLAVOUR" = earshot ]; then
  newest() { readelf --version-info "$STAGE/earshot" | grep -oE "$1_[0-9.]+" | sort -V | tail -1; }
  glibc=$(newest GLIBC)
  DEB_LIBC="libc6 (>= ${glibc#GLIBC_})" DEB_LIBCXX="libstdc++6 (>= $(g++ -dumpversion))"
  RPM_LIBC="glibc >= ${glibc#GLIBC_}" RPM_LIBCXX="libstdc++.so.6($(newest GLIBCXX))(64bit)"
fi

tar -C dist/stage --owner=0 --group=0 --sort=name -czf "dist/$name.tar.gz" "$name"
export MAINTAINER=${MAINTAINER:-Earshot}
for format in deb rpm; do
  "${nfpm[@]}" package --config packaging/nfpm.yaml --packager $format --target dist/
done
rm -rf dist/stage
