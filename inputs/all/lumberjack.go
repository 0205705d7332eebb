package all

import _ "earshot/inputs/lumberjack"
