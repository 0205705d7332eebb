# Follows nginx's log and keeps its requests in the embedded store.
#
#   earshot check -c config.example.yaml
#   earshot run -c config.example.yaml
#   earshot report downloads -c config.example.yaml --by show
#
# Paths are relative to this file. ${NAME:default} comes from --set or the environment.
# docs/reference.md lists every option.

data_dir: ./earshot-data # checkpoints, spools and dead letters

pipelines:
  - name: podcasts
    dataset: requests
    inputs:
      - file:
          # The * takes in rotated and compressed files. Each line still counts once.
          paths: ['${LOG:/var/log/nginx/access.log}*']
          add_fields: {nginx_host: web1} # for `report downloads --by host`

    filters:
      # Grok, date, query, user agent and keys for nginx's usual formats.
      # `earshot preset nginx` prints these filters, to paste here and edit.
      - preset: nginx
      # Any filter or output takes a condition. Dropped events are counted.
      - drop: {if: request_path == "/health"}

    outputs:
      - store: {dir: ./earshot-data/store}

      # Elasticsearch or OpenSearch, in place of the store or beside it:
      # - elasticsearch:
      #     urls: ['http://127.0.0.1:9200']
      #     username: earshot
      #     password: ${ES_PASSWORD}

      # Lines that no pattern matched, to look at later. "-" is stdout.
      - file:
          path: ./earshot-data/unparsed.ndjson
          if: '"_grokparsefailure" in tags'

# Defaults for `earshot report -c` and the dashboard.
report:
  zone: UTC

# The dashboard, served by the agent:
# dashboard: {listen: 127.0.0.1:9615}

# Reports that send themselves go under `reports:`; see docs/schedules.md.

# /metrics, /healthz and /status:
# status: {listen: 127.0.0.1:9614}
