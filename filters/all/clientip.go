package all

import _ "earshot/filters/clientip" // registers the filter
