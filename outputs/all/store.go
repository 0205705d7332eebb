package all

import _ "earshot/outputs/store"
