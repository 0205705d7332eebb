description: requests for HLS segments in nginx access logs
dataset: listens
filters:
  - preset:
      name: nginx
      log_format: &log_format # your own, as it stands in nginx.conf
      trusted_proxies: &trusted_proxies []
      redact: &redact []
      opawg: &opawg # a copy of opawg/user-agents-v2, in place of the built-in table
      keep: [session_id]
      add_fields: {listen_source: hls}
      remove_fields: [session_key]
  - useragent: {if: 'agent == nil', missing: listener}
  - mutate: {rename: {qsession_id: session_id}}
  # Playlists and other files get no duration, and so are no listens.
  - group:
      if: &segment_if 'extension in ["ts", "aac", "m4s", "ac3", "ec3", "cmfa"]'
      filters:
        - grok:
            field: request_path
            patterns: &stream_pattern ['^(?<stream>.+)/', '^(?<stream>/)']
        - mutate:
            replace:
              duration: &segment 6 # seconds in a segment
            convert: {duration: float}
