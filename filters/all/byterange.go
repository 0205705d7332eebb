package all

import _ "earshot/filters/byterange" // registers the filter
