# yaml-language-server: $schema=/usr/share/doc/earshot/docs/earshot.schema.json
# Sends nginx's log to a receiver. Put its address in hosts; shipping.md in the manual adds TLS.
data_dir: /var/lib/earshot

pipelines:
  - name: ship
    inputs:
      - file: {paths: ['/var/log/nginx/access.log*']}
    outputs:
      - lumberjack: {hosts: ['127.0.0.1:5044']}
