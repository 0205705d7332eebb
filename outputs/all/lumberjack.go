package all

import _ "earshot/outputs/lumberjack"
