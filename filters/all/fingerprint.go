package all

import _ "earshot/filters/fingerprint" // registers the filter
