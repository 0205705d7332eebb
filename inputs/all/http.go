package all

import _ "earshot/inputs/http"
