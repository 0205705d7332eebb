package all

import _ "earshot/filters/json" // registers the filter
