package all

import _ "earshot/filters/csv" // registers the filter
