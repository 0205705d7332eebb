package all

import _ "earshot/inputs/twitch"
