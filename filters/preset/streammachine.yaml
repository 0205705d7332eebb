description: StreamMachine's JSON events
dataset: listens
filters:
  - json
  - mutate: {lowercase: [type]}
  - fail: {if: 'type == nil or type == "listen" and duration == nil', tag: _jsonparsefailure}
  - date: {if: 'time == nil', field: '@timestamp'}
  - date: {field: time, required: true, remove_fields: [time]}
  - mutate: {if: 'session_id == nil', rename: {client.session_id: session_id}}
  - mutate:
      if: type
      copy: {client.ip: clientip, client.ua: agent, client.output: output}
      multiply: {kbytes: 1024}
      # The rest of client repeats the request, with its credentials.
      remove: [client]
      add_fields: {listen_source: streammachine}
  - mutate:
      null_values: ['', '-']
      null_fields: [agent, session_id]
      rename: {kbytes: bytes}
      convert: {duration: float, bytes: integer, session_id: string, stream: string}
  - client_ip
  - useragent:
      missing: listener
      opawg: &opawg # a copy of opawg/user-agents-v2, in place of the built-in table
  - session_key: {fields: [clientip, agent], target: listener_key}
