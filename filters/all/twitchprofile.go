package all

import _ "earshot/filters/twitchprofile" // registers the filter
