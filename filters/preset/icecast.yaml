description: Icecast's access log, stamped when each listener leaves
dataset: listens
filters:
  - grok:
      patterns:
        - '^%{ICECAST_HEAD}(?<verb>[A-Z]+) (?<request>[^ "]*) (?:HTTP|ICE)/[\d.]*" %{ICECAST_RESULT} "(?:-|(?<referrer>[^"]*))" "(?:-|(?<agent>[^"]*))" (?<duration:float>\d+)\s*$'
        # Any other line: its fields may hold quotes and spaces, but not the time of a second line.
        - '^%{ICECAST_HEAD}(?!.* [+-]\d{4}\] ")(?:(?<verb>[A-Z]+) (?<request>.*?) (?:HTTP|ICE)/[\d.]*|(?<rawrequest>.*?))" %{ICECAST_RESULT} "(?:-|(?<referrer>.*?))" "(?:-|(?<agent>.*?))" (?<duration:float>\d+)\s*$'
      definitions:
        ICECAST_HEAD: ' *(?<clientip>[\h.:]+) \S+ [^"\[]*? \[(?<timestamp>[^\]]{26})\] "'
        ICECAST_RESULT: '(?<response:int>\d+) (?:(?<bytes:int>\d+)|-)'
      add_fields: {listen_source: icecast}
      remove_fields: [message]
  - unescape: {fields: [request, rawrequest, referrer, agent]}
  - date: {field: timestamp, formats: ['dd/MMM/yyyy:HH:mm:ss Z'], remove_fields: [timestamp]}
  - client_ip
  - query:
      path_target: stream
      extension_target: ''
      redact: &redact []
      remove_fields: [request]
  - useragent:
      missing: listener
      opawg: &opawg # a copy of opawg/user-agents-v2, in place of the built-in table
  - session_key: {fields: [clientip, agent], target: listener_key}
