# build.sh sets the variables.
name: ${FLAVOUR}
arch: ${ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: admin
priority: optional
maintainer: ${MAINTAINER}
description: |-
  Log pipeline for nginx, Icecast and Twitch
  The earshot package has the reports and the dashboard. earshot-shipper is
  static, and has only the inputs, filters and outputs.
conflicts: ['${OTHER_FLAVOUR}']
contents:
  - {src: '${STAGE}/earshot', dst: /usr/bin/earshot, expand: true, file_info: {mode: 0755}}
  - {src: packaging/earshot.service, dst: /usr/lib/systemd/system/earshot.service, file_info: {mode: 0644}}
  - {dst: /etc/earshot, type: dir, file_info: {mode: 0750, group: earshot}}
  - {src: '${STAGE}/earshot.yaml', dst: /etc/earshot/earshot.yaml, type: config|noreplace, expand: true, file_info: {mode: 0640, group: earshot}}
  - {src: packaging/earshot.env, dst: /etc/earshot/earshot.env, type: config|noreplace, file_info: {mode: 0640, group: earshot}}
  - {src: '${STAGE}/THIRD-PARTY-NOTICES.txt', dst: /usr/share/doc/earshot/THIRD-PARTY-NOTICES.txt, expand: true}
  - {src: '${STAGE}/config.example.yaml', dst: /usr/share/doc/earshot/config.example.yaml, expand: true}
  - {src: '${STAGE}/docs', dst: /usr/share/doc/earshot/docs, expand: true}
  - {src: '${STAGE}/examples', dst: /usr/share/doc/earshot/examples, expand: true}
  - {src: '${STAGE}/completions/earshot.bash', dst: /usr/share/bash-completion/completions/earshot, expand: true}
  - {src: '${STAGE}/completions/earshot.zsh', dst: /usr/share/zsh/vendor-completions/_earshot, expand: true, packager: deb}
  - {src: '${STAGE}/completions/earshot.zsh', dst: /usr/share/zsh/site-functions/_earshot, expand: true, packager: rpm}
  - {src: '${STAGE}/completions/earshot.fish', dst: /usr/share/fish/vendor_completions.d/earshot.fish, expand: true}
scripts:
  preinstall: packaging/scripts/preinstall.sh
  postinstall: packaging/scripts/postinstall.sh
  preremove: packaging/scripts/preremove.sh
overrides:
  deb:
    depends: [passwd, '${DEB_LIBC}', '${DEB_LIBCXX}']
  rpm:
    depends: [shadow-utils, '${RPM_LIBC}', '${RPM_LIBCXX}']
