description: nginx access logs, as text or JSON, also mixed in one file
dataset: requests
filters:
  - grok:
      log_format: &log_format # your own, as it stands in nginx.conf
      patterns:
        # combined, then any of "$http_x_forwarded_for" $request_time $upstream_response_time $pipe "$http_range"
        - '^ ?%{NGINX_COMBINED}%{NGINX_FORWARDED}?%{NGINX_TIMES}?(?: "(?:-|(?<range_request>[^"]*))")?$'
        # combined, then anything but Icecast's seconds or a second line
        - '^ *%{NGINX_COMBINED}%{NGINX_FORWARDED}?(?! \d+\s*$|.*\] ")%{NGINX_TIMES}?(?: .*?(?<range_request>bytes=[\d,-]+)|\s|$)'
      definitions:
        NGINX_COMBINED: '(?<clientip>[\h.:]+|unix:) (?:- -|\S+ %{NGINX_USER}) \[(?<timestamp>[^\]]{25,26})\] "%{NGINX_REQUEST}" (?<response:int>\d{3}) (?:(?<bytes:int>\d+)|-) "(?:-|(?<referrer>%{NGINX_TEXT}))" "(?:-|(?<agent>%{NGINX_TEXT}))"'
        NGINX_REQUEST: '(?<verb>[A-Z][A-Z_-]*) (?<request>[^ "]+)(?: HTTP/(?<httpversion>[\d.]+))?|-|(?<rawrequest>%{NGINX_TEXT})'
        # Anything but a piece of a time, which would be the rest of a torn line.
        NGINX_USER: '[^"\[]*?(?:\[[^"/\[\]]*\][^"\[]*?)*?'
        NGINX_TEXT: '[^"]*(?:(?<=\\)"[^"]*)*?'
        NGINX_FORWARDED: ' "(?:-|(?!bytes=)(?<forwarded_for>[^"]*))"'
        # When nginx tried several upstream servers, the last one answered.
        NGINX_TIMES: ' (?<request_time:float>\d+\.\d+)(?: (?:[\d.-]+(?:, | : ))*(?:(?<upstream_time:float>\d+\.\d+)|-))?(?: [p.])?'
      remove_fields: [message]
      on_failure: ignore
  - unescape: {fields: [request, rawrequest, referrer, agent]}

  # A line that is still there is JSON, under nginx's variable names or their usual short forms, or it is a failure.
  - group:
      if: message
      filters:
        - json: {if: 'message startsWith "{" or message startsWith " {"'}
        - mutate:
            null_values: ['', '-']
            rename:
              time: timestamp
              time_local: timestamp
              time_iso8601: timestamp
              msec: timestamp
              remote_ip: clientip
              client_ip: clientip
              remote_addr: clientip
              request: request_line
              request_uri: request
              method: verb
              request_method: verb
              protocol: server_protocol
              status: response
              body_bytes_sent: bytes
              referer: referrer
              http_referrer: referrer
              http_referer: referrer
              user_agent: agent
              http_user_agent: agent
              range: range_request
              http_range: range_request
              x_forwarded_for: forwarded_for
              http_x_forwarded_for: forwarded_for
              upstream_response_time: upstream_time
              query_string: args
            remove: [remote_user, pipe]
        - fail: {if: 'response == nil or (request_line ?? request ?? uri ?? verb) == nil and response < 400', tag: _grokparsefailure}
        - grok:
            field: request_line
            patterns:
              - '^(?<verb>[A-Z][A-Z_-]*) (?<request>[^ ]+)(?: HTTP/(?<httpversion>[\d.]+))?$'
              - '^(?<request>/.*)'
              - '(?m)(?<rawrequest>.+)'
        - grok: {field: server_protocol, patterns: ['^HTTP/(?<httpversion>.+)'], on_failure: ignore}
        - grok: {field: upstream_time, patterns: ['^(?:[\d.-]+(?:, | : ))*(?<upstream_time:float>[\d.]+|-)$']}
        - mutate: {if: 'request == nil and uri and args', replace: {request: '%{uri}?%{args}'}}
        - mutate: {if: 'request == nil', rename: {uri: request}}
        - mutate: {if: 'bytes == nil', rename: {bytes_sent: bytes}}
        - mutate:
            convert: {response: integer, bytes: integer, request_time: float}
            remove: [request_line, server_protocol, uri, args]
        - date: {field: '@timestamp'}

  - date: {field: timestamp, formats: ['dd/MMM/yyyy:HH:mm:ss Z', auto], required: true, remove_fields: [timestamp]}
  - client_ip:
      trusted_proxies: &trusted_proxies []
  - query:
      keep: &keep [context, via, uuid]
      redact: &redact []
      remove_fields: [request]
  - byte_range
  - useragent:
      opawg: &opawg # a copy of opawg/user-agents-v2, in place of the built-in table
  - session_key: {fields: [clientip, request_path, agent]}
  - session_key: {fields: [clientip, agent], target: listener_key}
