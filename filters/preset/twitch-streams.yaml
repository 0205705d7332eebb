description: Archived Twitch streams, as Helix or API v5 records or pages
dataset: twitch_streams
filters:
  - twitch_record: streams
  - date:
      field: captured_at
      required: true
      timezone: &timezone UTC
      remove_fields: [captured_at]
