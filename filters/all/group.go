package all

import _ "earshot/filters/group" // registers the filter
