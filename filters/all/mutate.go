package all

import _ "earshot/filters/mutate" // registers the filter
