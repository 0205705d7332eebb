package all

import _ "earshot/filters/date" // registers the filter
