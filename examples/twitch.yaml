# Collects Twitch into the local store: live streams, their channels, the top games, and chat logs.
#
#   export TWITCH_CLIENT_ID=… TWITCH_CLIENT_SECRET=… EARSHOT_TOKEN=…
#   earshot run -c twitch.yaml --set FLOOR=45
#   earshot report twitch-games -c twitch.yaml --top 10
#
# Reports need none of the three variables.

status:
  listen: 127.0.0.1:9614
  token: ${EARSHOT_TOKEN:} # lets POST /pipelines/NAME/run start a sweep now

tables:
  watchlist: twitch-watchlist.csv
  tags: {file: twitch-tags.csv, names: tag} # edit a description, and the next report shows it

pipelines:
  # Every stream that is above the floor.
  - name: streams
    inputs:
      - twitch:
          <<: &application
            client_id: ${TWITCH_CLIENT_ID:}
            client_secret: ${TWITCH_CLIENT_SECRET:}
            api_url: ${TWITCH_API_URL:https://api.twitch.tv/helix}
            auth_url: ${TWITCH_AUTH_URL:https://id.twitch.tv/oauth2}
            igdb_url: ${IGDB_URL:https://api.igdb.com/v4}
          schedule: 10m
          min_viewers: ${FLOOR:45}
    outputs:
      - &store
        store: {dir: ./earshot-data/store}
      - pipeline: {to: channels, if: viewers >= 100}

  # The channels on the list, however small.
  - name: watchlist
    inputs:
      - twitch: {<<: *application, schedule: 5m, channels_table: watchlist}
    filters:
      - lookup: {table: watchlist, field: channel} # sets group, for --where group=staff
    outputs:
      - *store
      - pipeline: {to: channels}

  # Followers and teams of the channels that the two above saw live, once a day each.
  - name: channels
    filters:
      - twitch_profile: {<<: *application, refresh: 1d}
    outputs: [*store]

  # The top games on the hour, then their details.
  - name: top-games
    inputs:
      - twitch: {<<: *application, collect: games, top: 200, schedule: '0 * * * *', zone: America/Los_Angeles}
    outputs:
      - pipeline: {to: games}

  - name: games
    filters:
      - igdb: *application
    outputs: [*store]

  - name: chat
    inputs:
      - file: {paths: ['${CHAT_LOGS:chat/**/*.log}']}
    filters:
      - preset: {name: twitch-chat, timezone: America/Los_Angeles}
      - dedupe: {fields: [message_id], window: 10m} # when two loggers heard one message
    outputs: [*store]
