# yaml-language-server: $schema=/usr/share/doc/earshot/docs/earshot.schema.json
# Follows nginx's log into the embedded store. After a change: systemctl reload earshot
# To report on it: sudo -u earshot earshot report downloads -c /etc/earshot/earshot.yaml --by show
data_dir: /var/lib/earshot

pipelines:
  - name: podcasts
    inputs:
      # The * takes in rotated and compressed files. Each line still counts once.
      - file: {paths: ['/var/log/nginx/access.log*']}
    filters:
      - preset: nginx
    outputs:
      - store: {dir: /var/lib/earshot/store}

report:
  zone: UTC
