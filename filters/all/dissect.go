package all

import _ "earshot/filters/dissect" // registers the filter
