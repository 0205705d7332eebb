package all

import _ "earshot/filters/igdb" // registers the filter
