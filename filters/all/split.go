package all

import _ "earshot/filters/split" // registers the filter
