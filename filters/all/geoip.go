package all

import _ "earshot/filters/geoip" // registers the filter
