#!/bin/sh
# The data directory is no part of the package, so that removing the package never takes the store.
set -e
[ -d /var/lib/earshot ] || install -d -m 0700 -o earshot -g earshot /var/lib/earshot
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart earshot.service || echo "Earshot did not restart; see: journalctl -u earshot" >&2
fi
echo "Earshot's config is /etc/earshot/earshot.yaml. To start it: systemctl enable --now earshot"
