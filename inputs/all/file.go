package all

import _ "earshot/inputs/file"
