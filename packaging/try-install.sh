#!/usr/bin/env bash
# Tries what a new user does: the .deb, and a build from a clone, each import a log and report on it as a user who is not root.
# Run it as root on a disposable Debian machine that has no Earshot:  packaging/try-install.sh dist/earshot_*_amd64.deb
set -euo pipefail
deb=$(realpath "$1")
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
log=/var/log/nginx/access.log.earshot-trial
if getent passwd earshot >/dev/null || [ -e /var/lib/earshot ] || [ -e /etc/earshot ]; then
  echo "this machine has, or had, Earshot installed; the trial would remove its data" >&2
  exit 1
fi

work=$(mktemp -d)
agent=''
clean_up() {
  [ -z "$agent" ] || kill "$agent" 2>/dev/null || true
  dpkg --purge earshot
  userdel earshot || true
  rm -rf "$work" /var/lib/earshot "$log"
}
trap clean_up EXIT
as_user=(setpriv --reuid earshot --regid earshot --init-groups env HOME="$work")

request() { echo "192.0.2.$1 - - [05/Oct/2026:10:00:00 +0000] \"GET /podcasts/news/1.mp3?context=news HTTP/1.1\" 200 5000000 \"-\" \"Overcast/3.0\""; }
expect_downloads() {
  local want=$1 program=$2 rows
  shift 2
  rows=$("${as_user[@]}" "$program" report downloads --every all --format csv "$@" 2>/dev/null)
  [ "$(tail -1 <<<"$rows" | tr -d '\r' | cut -d, -f2)" = "$want" ]
}
eventually() {
  for _ in $(seq 60); do
    "$@" && return
    sleep 1
  done
  echo "timed out: $*" >&2
  return 1
}

dpkg --install "$deb"
chown earshot "$work"
cd "$work"
mkdir -p /var/log/nginx
(request 1; request 2; request 2) | install -m 0640 -g adm /dev/stdin "$log"

echo "== The package: import and report"
"${as_user[@]}" /usr/bin/earshot import "$log"
expect_downloads 2 /usr/bin/earshot

echo "== The package: the service's own command and config, a reload, and permissions"
systemd-analyze verify /usr/lib/systemd/system/earshot.service
config=(-c /etc/earshot/earshot.yaml)
"${as_user[@]}" /usr/bin/earshot run "${config[@]}" &
agent=$!
ours=("${config[@]}" --range 2026-10-05 --where show=news)
eventually expect_downloads 2 /usr/bin/earshot "${ours[@]}"
"${as_user[@]}" /usr/bin/earshot check --connect "${config[@]}"
kill -HUP "$agent"
request 3 >>"$log"
eventually expect_downloads 3 /usr/bin/earshot "${ours[@]}"
kill "$agent"
wait "$agent"
agent=''
[ -z "$(find /var/lib/earshot -perm /077)$(find /etc/earshot -perm /007)" ]

echo "== A build from a clone: import and report"
git clone --quiet "file://$repository" clone
make -C clone build
"${as_user[@]}" clone/bin/earshot import --store from-clone "$log"
expect_downloads 3 clone/bin/earshot --store from-clone
echo "== All passed"
