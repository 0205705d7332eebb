package all

import _ "earshot/filters/preset" // registers the filter
