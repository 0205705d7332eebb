package all

import _ "earshot/filters/dedupe" // registers the filter
