package all

import _ "earshot/filters/fail" // registers the filter
