package all

import _ "earshot/filters/sessionkey" // registers the filter
