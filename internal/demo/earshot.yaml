# The demo's config. earshot demo replaces this file, logs/ and data/ each time that it runs,
# so copy it elsewhere before you point it at logs of your own.
data_dir: data
log: {level: error}
pipelines:
  - name: podcasts
    inputs:
      - file: logs/media.log*
    filters:
      - preset: nginx
      # Real addresses get their country from the geoip filter. These are reserved for documentation, and have none.
      - mutate: {if: clientip, replace: {country: US}}
      - mutate: {if: 'clientip startsWith "2001:db8:a"', replace: {country: CA}}
      - mutate: {if: 'clientip startsWith "2001:db8:b"', replace: {country: GB}}
      - mutate: {if: 'clientip startsWith "2001:db8:c"', replace: {country: MX}}
      - mutate: {if: 'clientip startsWith "2001:db8:d"', replace: {country: AU}}
      - mutate: {if: 'clientip startsWith "2001:db8:e"', replace: {country: DE}}
      - mutate: {if: 'clientip startsWith "2001:db8:f"', replace: {country: JP}}
    outputs: [store]
  - name: live
    inputs:
      - file: logs/listens.ndjson*
    filters:
      - preset: streammachine
    outputs: [store]
  - name: twitch-streams
    inputs:
      - file: logs/twitch-streams.ndjson*
    filters:
      - preset: twitch-streams
    outputs: [store]
  - name: twitch-channels
    inputs:
      - file: logs/twitch-channels.ndjson*
    filters:
      - preset: twitch-channels
    outputs: [store]
  - name: twitch-chat
    inputs:
      - file: logs/twitch-chat.log*
    filters:
      - preset: twitch-chat
    outputs: [store]
report:
  feed: feed.xml
