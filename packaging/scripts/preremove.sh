#!/bin/sh
# dpkg says "remove" and rpm says 0 when this is no upgrade.
set -e
if [ -d /run/systemd/system ] && { [ "$1" = remove ] || [ "$1" = 0 ]; }; then
  systemctl disable --now earshot.service
fi
