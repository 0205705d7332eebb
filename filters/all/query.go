package all

import _ "earshot/filters/query" // registers the filter
