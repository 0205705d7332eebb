#!/bin/sh
# The user comes first, since the package's files belong to its group.
set -e
getent group earshot >/dev/null || groupadd --system earshot
getent passwd earshot >/dev/null ||
  useradd --system --gid earshot --home-dir /var/lib/earshot --no-create-home --shell /usr/sbin/nologin earshot
# nginx's logs belong to adm.
if getent group adm >/dev/null; then
  usermod --append --groups adm earshot
fi
