package all

import _ "earshot/filters/useragent" // registers the filter
