package all

import _ "earshot/inputs/stdin"
