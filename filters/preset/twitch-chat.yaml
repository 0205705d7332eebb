description: Twitch chat, as raw IRC, justlog or rustlog text, or Chatterino logs
dataset: twitch_chat
filters:
  - twitch_chat:
      timezone: &timezone UTC # of Chatterino's logs; the other formats are in UTC
