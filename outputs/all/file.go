package all

import _ "earshot/outputs/file"
