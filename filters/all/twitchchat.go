package all

import _ "earshot/filters/twitchchat" // registers the filter
