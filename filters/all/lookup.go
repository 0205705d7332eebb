package all

import _ "earshot/filters/lookup" // registers the filter
