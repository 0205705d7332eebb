package all

import _ "earshot/filters/twitchrecord" // registers the filter
