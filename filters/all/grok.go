package all

import _ "earshot/filters/grok" // registers the filter
