description: Archived Twitch channels, as Helix or API v5 records or pages
dataset: twitch_channels
filters:
  - twitch_record: channels
  - date:
      field: captured_at
      required: true
      timezone: &timezone UTC
      remove_fields: [captured_at]
