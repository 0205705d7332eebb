package all

import _ "earshot/filters/anonymize" // registers the filter
