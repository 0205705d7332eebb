package all

import _ "earshot/filters/drop" // registers the filter
