package all

import _ "earshot/filters/urldecode" // registers the filter
