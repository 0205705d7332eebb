description: Icecast's access log, stamped when each listener leaves
dataset: listens
filters:
  - grok:
      patterns:
        - '^ *(?<clientip>[\h.:]+) \S+ [^"]*? \[(?<timestamp>[^\]]{26})\] "(?:(?<verb>[A-Z]+) (?<request>.*?) (?:HTTP|ICE)/[\d.]*|(?<rawrequest>.*?))" (?<response:int>\d+) (?:(?<bytes:int>\d+)|-) "(?:-|(?<referrer>.*?))" "(?:-|(?<agent>.*?))" (?<duration:float>\d+)\s*$'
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
