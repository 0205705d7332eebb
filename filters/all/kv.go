package all

import _ "earshot/filters/kv" // registers the filter
