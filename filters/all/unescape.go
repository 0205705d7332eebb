package all

import _ "earshot/filters/unescape" // registers the filter
